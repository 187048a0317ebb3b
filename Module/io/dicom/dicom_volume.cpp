#include "dicom_volume.h"

#include "dicom_pixels.h"
#include "io/image/stored_voxels.h"
#include "io/text.h"
#include "study.h"
#include "tags.h"

#include "itkHauberkContext.h"

namespace io {
namespace {

using Refusal = std::runtime_error;
using Frames = std::vector<DicomFrame>;
using Remarks = std::vector<std::string>;

const char *const stray = "for being no part of the stack, such as a localiser or a report";

void remark_on(int64_t count, const std::string &first, const char *reason, Remarks &remarks) {
  if (count > 0) {
    remarks.push_back(first +
                      (count > 1 ? " and " + counted(count - 1, "other") + " were" : " was") +
                      " left out, " + reason);
  }
}

// Removes the frames for which `leaves` is true of their index.
void leave_out(Frames &frames, const std::function<bool(size_t)> &leaves, const char *reason,
               Remarks &remarks) {
  Frames kept;
  std::string first;
  for (size_t index = 0; index < frames.size(); ++index) {
    if (!leaves(index)) {
      kept.push_back(frames[index]);
    } else if (first.empty()) {
      first = frames[index].name;
    }
  }
  remark_on(static_cast<int64_t>(frames.size() - kept.size()), first, reason, remarks);
  frames = std::move(kept);
}

void keep_sound_greys(const Shelf &shelf, Series &series, Remarks &remarks) {
  const auto colours = std::stable_partition(
      series.begin(), series.end(), [](const DicomFile *file) { return !file->is_colour; });
  if (2 * (series.end() - colours) > static_cast<int64_t>(series.size())) {
    throw Refusal("has 3 values a voxel (colours or vectors), and a scan has one");
  }
  if (colours != series.end()) {
    remark_on(series.end() - colours, (*colours)->name, stray, remarks);
    series.erase(colours, series.end());
  }
  for (const DicomFile *file : series) {
    if (!file->fault.empty()) {
      throw Refusal(subject_of(shelf, *file) + file->fault);
    }
  }
}

bool is_placed(const DicomFrame &frame) { return frame.has_position && frame.has_orientation; }

// Slices that state no place can only be taken in the order of their numbers, and only on request,
// since that may mirror the patient.
void place_by_number(Frames &frames, const Reading &reading) {
  const DicomFrame &lacking = *std::find_if_not(frames.begin(), frames.end(), is_placed);
  const bool can_count = std::all_of(frames.begin(), frames.end(), [](const DicomFrame &frame) {
    return !frame.has_position && frame.slice.has_number && frame.file->frames == 1;
  });
  if (!can_count || !reading.spacing) {
    throw Refusal(lacking.name + " has no valid Image " +
                  (lacking.has_position ? "Orientation" : "Position") +
                  " (Patient), so it cannot be placed" +
                  (can_count ? "; --spacing stacks such slices by their numbers" : ""));
  }
  int64_t first = INT64_MAX;
  for (const DicomFrame &frame : frames) {
    first = std::min(first, frame.slice.number);
  }
  for (DicomFrame &frame : frames) {
    const double *v = frame.slice.orientation;
    for (int axis = 0; axis < 3; ++axis) {
      const int next = (axis + 1) % 3;
      const int last = (axis + 2) % 3;
      frame.slice.position[axis] = (v[next] * v[3 + last] - v[last] * v[3 + next]) *
                                   static_cast<double>(frame.slice.number - first);
    }
    frame.slice.thickness = frame.slice.step = 0;
    frame.has_step = false;
  }
}

// Leaves only frames that can be stacked.
void place(Frames &frames, const Reading &reading, Remarks &remarks) {
  const auto placed = static_cast<size_t>(std::count_if(frames.begin(), frames.end(), is_placed));
  const bool is_one_file = frames.front().file == frames.back().file;
  const bool lacks_slices = std::any_of(frames.begin(), frames.end(), [&](const DicomFrame &frame) {
    const DicomFile &model = *frames[frames.size() / 2].file;
    return !is_placed(frame) && !frame.slice.is_aside && frame.has_spacing &&
           frame.file->columns == model.columns && frame.file->rows == model.rows;
  });
  if (placed == frames.size() || frames.size() == 1) {
    return;
  }
  if (is_one_file) {
    remarks.emplace_back(std::string("it states no ") +
                         (frames[0].has_orientation ? "position, so it is put at the origin"
                                                    : "orientation, so it is taken as axial, from "
                                                      "the feet up, and may be mirrored"));
  } else if (2 * placed >= frames.size() && !lacks_slices) {
    leave_out(frames, [&](size_t index) { return !is_placed(frames[index]); }, stray, remarks);
  } else {
    place_by_number(frames, reading);
  }
}

std::vector<hb_slice> slices_of(const Frames &frames) {
  std::vector<hb_slice> slices;
  slices.reserve(frames.size());
  for (const DicomFrame &frame : frames) {
    slices.push_back(frame.slice);
    slices.back().name = frame.name.c_str();
  }
  return slices;
}

void keep_phase(itk::HauberkCall &call, const std::string &path, int wanted, Frames &frames,
                Remarks &remarks) {
  std::vector<int64_t> phases(frames.size());
  int64_t count = 0;
  call.Check(hb_slices_split(call.Get(), slices_of(frames).data(),
                             static_cast<int64_t>(frames.size()), phases.data(), &count));
  if (wanted > count) {
    throw WrongRequest(path, "has " + counted(count, "phase") + format(", so no phase %d", wanted));
  }
  if (wanted == 0 && count > 1) {
    remarks.push_back("it has " + counted(count, "phase") +
                      ", and the first was read; choose another with --phase");
  }
  for (const auto &[code, reason] :
       {std::pair{HB_SLICE_STRAY, stray}, {HB_SLICE_COVERED, "where two acquisitions overlap"}}) {
    if (const auto first = std::find(phases.begin(), phases.end(), code); first != phases.end()) {
      remark_on(std::count(first, phases.end(), code), frames[first - phases.begin()].name, reason,
                remarks);
    }
  }
  Remarks unsaid;
  leave_out(
      frames, [&](size_t index) { return phases[index] != std::max(wanted, 1) - 1; }, "", unsaid);
}

hb_stack sort_into_stack(itk::HauberkCall &call, Frames &frames) {
  std::vector<int64_t> order(frames.size());
  hb_stack stack;
  call.Check(hb_slices_stack(call.Get(), slices_of(frames).data(),
                             static_cast<int64_t>(frames.size()), order.data(), &stack));
  Frames sorted;
  for (const int64_t index : order) {
    sorted.push_back(std::move(frames[static_cast<size_t>(index)]));
  }
  frames = std::move(sorted);
  return stack;
}

Image allocate(itk::HauberkContext &context, const std::string &path, const hb_grid &grid,
               hb_pixel pixel) {
  check_voxels_fit(path, static_cast<double>(grid.size[0]) * static_cast<double>(grid.size[1]) *
                             static_cast<double>(grid.size[2]) *
                             static_cast<double>(hb_pixel_size(pixel)));
  return make_image(context, grid, pixel);
}

// Turns stored numbers into values, in place where they fit, and gives the value of nothing.
double rescale(itk::HauberkCall &call, const std::string &path, const Frames &frames,
               const Reading &reading, bool will_resample, Image &image) {
  std::vector<hb_encoding> encodings;
  for (const DicomFrame &frame : frames) {
    encodings.push_back(frame.encoding);
  }
  const bool is_ct = text_of(frames[0].file->content.set, {0x0008, 0x0060}) == "CT";
  hb_values values;
  call.Check(hb_slices_measure(call.Get(), &image.volume, encodings.data(),
                               is_ct && !reading.wants_labels, will_resample, &values));
  Image result = hb_pixel_size(values.pixel) == hb_pixel_size(image.volume.pixel)
                     ? image
                     : allocate(*call.GetContext(), path, image.volume.grid, values.pixel);
  result.volume.pixel = values.pixel;
  call.Check(
      hb_slices_rescale(call.Get(), &image.volume, encodings.data(), &values, &result.volume));
  image = std::move(result);
  return values.outside;
}

std::string remark_on_resampling(const hb_stack &stack) {
  const std::string tilt = stack.tilt >= 0.05 ? format("tilted by %.1f degrees", stack.tilt)
                           : stack.is_uneven  ? ""
                                              : "shifted sideways";
  return "its slices are " + tilt + (!tilt.empty() && stack.is_uneven ? " and " : "") +
         (stack.is_uneven ? "unevenly spaced" : "") +
         format(", so they were resampled onto planes %.4g mm apart", stack.grid.spacing[2]);
}

std::shared_ptr<DicomStudy> study_of(const Frames &frames) {
  const auto study = std::make_shared<DicomStudy>();
  study->header = frames.front().file->content.set;
  study->header.Remove({0x7fe0, 0x0008}); // pixels that are floats
  study->header.Remove({0x7fe0, 0x0009});
  for (const DicomFrame &frame : frames) {
    const DicomContent &content = frame.file->content;
    const double *at = frame.slice.position;
    study->slices.push_back({content.storage_class,
                             text_of(content.set, {0x0008, 0x0018}),
                             text_of(content.set, {0x0020, 0x000e}),
                             frame.file->frames > 1 ? frame.index + 1 : 0,
                             {at[0], at[1], at[2]}});
  }
  return study;
}

} // namespace

Image read_series(itk::HauberkContext &context, int threads, const std::string &path,
                  const Shelf &shelf, Series series, const Reading &reading, Remarks &remarks) {
  keep_sound_greys(shelf, series, remarks);
  if (const int64_t copies = drop_copies(threads, shelf, series); copies > 0) {
    remarks.push_back(counted(copies, "file was", "files were") +
                      " left out, for being a copy of another");
  }
  Frames frames = frames_of(series);
  place(frames, reading, remarks);
  for (DicomFrame &frame : frames) {
    for (size_t axis = 0; reading.spacing && !frame.has_spacing && axis < 2; ++axis) {
      frame.slice.spacing[axis] = (*reading.spacing)[axis];
    }
  }
  itk::HauberkCall call(&context);
  keep_phase(call, path, reading.phase, frames, remarks);
  const hb_stack stack = sort_into_stack(call, frames);

  hb_grid planes = stack.grid;
  planes.size[0] = frames[0].file->columns;
  planes.size[1] = frames[0].file->rows;
  planes.size[2] = static_cast<int64_t>(frames.size());
  Image image = read_stored(context, threads, path, shelf, frames, planes);
  const double outside = rescale(call, path, frames, reading, !stack.is_regular, image);
  if (!stack.is_regular) {
    Image resampled = allocate(context, path, stack.grid, image.volume.pixel);
    call.Check(hb_slices_resample(call.Get(), slices_of(frames).data(), &image.volume, outside,
                                  reading.wants_labels, &resampled.volume));
    image = std::move(resampled);
    remarks.push_back(remark_on_resampling(stack));
  }
  const DicomFrame &first = frames.front();
  if (reading.spacing && !first.has_step) {
    image.volume.grid.spacing[2] = (*reading.spacing)[2];
  }
  image.has_spacing = reading.spacing || (first.has_spacing && first.has_step);
  image.dimension = frames.size() > 1 || is_placed(first) ? 3 : 2;
  image.study = study_of(frames);
  return image;
}

} // namespace io
