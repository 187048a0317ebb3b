#include "volumes.h"

#include "image_io.h"
#include "io/text.h"
#include "mask_set.h"
#include "segments.h"
#include "stored_voxels.h"

#include "itkHauberkContext.h"

#include <cstring>

namespace io {
namespace {

size_t bytes_in(const hb_volume &volume) {
  return static_cast<size_t>(hb_grid_voxels(&volume.grid)) * hb_pixel_size(volume.pixel);
}

Image read_one(const Opening &opening, const ImageFile &file, int64_t number) {
  itk::HauberkCall call(&opening.context);
  call.Check(hb_grid_check(call.Get(), &file.grid));
  Image image = file.read(number);
  image.volume.grid = file.grid;
  return image;
}

Image read_grey(const Opening &opening, const ImageFile &file) {
  Image grey = read_one(opening, file, 0);
  for (int64_t colour = 1; colour < 3 && file.count >= 3; ++colour) {
    if (std::memcmp(grey.volume.data, file.read(colour).volume.data, bytes_in(grey.volume)) != 0) {
      throw Refusal("is in colours, and a scan has one value a voxel; save it as grey");
    }
  }
  return grey;
}

[[noreturn]] void refuse_volumes(const ImageFile &file) {
  const std::string count = std::to_string(file.count);
  throw Refusal((file.several == Several::values
                     ? "has " + count + " values a voxel (colours or vectors), and a scan has one"
                     : format("is a %uD image of %s volumes", file.dimension + 1, count.c_str())) +
                "; choose one with --phase, from 1 to " + count);
}

// The first sign of grey values ends the reading.
std::vector<Image> read_channels(const Opening &opening, const ImageFile &file) {
  itk::HauberkCall call(&opening.context);
  std::vector<Image> channels;
  for (int64_t number = 0; number < file.count; ++number) {
    const hb_volume &volume = channels.emplace_back(read_one(opening, file, number)).volume;
    hb_mask_form form = HB_FORM_GREY;
    int64_t label = 0;
    call.Check(hb_mask_form_of(call.Get(), &volume, &form, &label));
    if (form == HB_FORM_GREY || form == HB_FORM_LABELS || file.count > HB_MOST_SEGMENTS ||
        (form == HB_FORM_FRACTIONS && !opening.wants_labels)) {
      refuse_volumes(file);
    }
    check_voxels_fit(opening.path,
                     static_cast<double>(file.count) * static_cast<double>(bytes_in(volume)));
  }
  return channels;
}

std::vector<hb_volume> volumes_of(const std::vector<Image> &images) {
  std::vector<hb_volume> volumes(images.size());
  std::transform(images.begin(), images.end(), volumes.begin(),
                 [](const Image &image) { return image.volume; });
  return volumes;
}

// For an array that was saved as networks hold it, with the classes first. The header's geometry
// is then that of the other three axes.
std::vector<Image> turn_channels(itk::HauberkContext &context, const std::vector<Image> &slices) {
  const hb_volume &first = slices.front().volume;
  hb_grid grid = first.grid;
  std::copy_n(first.grid.size + 1, 2, grid.size);
  grid.size[2] = static_cast<int64_t>(slices.size());
  const auto size = static_cast<int64_t>(hb_pixel_size(first.pixel));
  std::vector<Image> channels;
  for (int64_t number = 0; number < first.grid.size[0]; ++number) {
    auto *to = static_cast<char *>(
        channels.emplace_back(make_image(context, grid, first.pixel)).volume.data);
    for (const Image &slice : slices) {
      const char *from = static_cast<const char *>(slice.volume.data) + number * size;
      for (int64_t voxel = 0; voxel < grid.size[0] * grid.size[1]; ++voxel, to += size) {
        std::memcpy(to, from + voxel * first.grid.size[0] * size, static_cast<size_t>(size));
      }
    }
  }
  return channels;
}

Image read_classes(const Opening &opening, const ImageFile &file) {
  itk::HauberkCall call(&opening.context);
  std::vector<Image> channels = read_channels(opening, file);
  bool along_x = false;
  call.Check(hb_channels_lie_along_x(call.Get(), volumes_of(channels).data(),
                                     static_cast<int>(channels.size()), &along_x));
  if (along_x) {
    channels = turn_channels(opening.context, channels);
    opening.remarks.emplace_back("its first axis is taken for its classes, and the others for x, y "
                                 "and z");
  }
  std::vector<int64_t> labels(channels.size());
  const hb_status status =
      hb_channels_to_masks(call.Get(), volumes_of(channels).data(),
                           static_cast<int>(channels.size()), opening.wants_labels, labels.data());
  if (status == HB_ERROR_DATA) {
    refuse_volumes(file);
  }
  call.Check(status);
  if (std::all_of(labels.begin(), labels.end(), [](int64_t label) { return label == 0; })) {
    return channels.front();
  }
  if (!opening.wants_labels) {
    opening.remarks.push_back(format("its %zu channels are taken as one mask for each class; "
                                     "--phase takes one by itself",
                                     channels.size()));
  }
  MaskSet masks(opening.context, channels.size());
  for (size_t number = 0; number < channels.size(); ++number) {
    if (labels[number] != 0) {
      masks.add(channels[number].volume);
    }
    channels[number] = {};
  }
  std::vector<Segment> segments;
  for (const int64_t label : labels) {
    const Segment *named = find_segment(file.table, label);
    if (label != 0) {
      segments.push_back(named != nullptr ? *named : Segment{label, "", {}});
    }
  }
  return masks.join(std::move(segments));
}

// A table lists all that its tool knows, of which a scan shows only some.
std::vector<Segment> segments_present(itk::HauberkContext &context, const hb_volume &volume,
                                      const std::vector<Segment> &table) {
  itk::HauberkCall call(&context);
  std::vector<hb_label_summary> found(HB_MOST_SEGMENTS);
  int64_t count = 0;
  call.Check(hb_summarise_labels(call.Get(), &volume, found.data(), HB_MOST_SEGMENTS, &count));
  std::vector<Segment> segments;
  for (int64_t number = 0; number < count; ++number) {
    if (const Segment *segment = find_segment(table, found[number].label)) {
      segments.push_back(*segment);
    }
  }
  return segments;
}

} // namespace

Image read_volume(const Opening &opening, const ImageFile &file, int phase) {
  const bool has_phases =
      file.count > 1 && file.several != Several::colours && file.segments.empty();
  if (phase > (has_phases ? file.count : 0)) {
    throw WrongRequest(opening.path, has_phases
                                         ? "has " + counted(file.count, "volume") +
                                               format(", so there is no --phase %d", phase)
                                         : "has no phases or time points; leave out --phase");
  }
  Image image = has_phases && phase == 0 ? read_classes(opening, file)
                : file.several == Several::colours
                    ? read_grey(opening, file)
                    : read_one(opening, file, std::max(phase - 1, 0));
  if (!file.segments.empty()) {
    image.segments = file.segments;
    image.layers = static_cast<unsigned>(file.count);
  } else if (!file.table.empty() && image.segments.empty()) {
    image.segments = segments_present(opening.context, image.volume, file.table);
  }
  image.dimension = file.dimension;
  image.forms = file.forms;
  return image;
}

} // namespace io
