#include "dicom_frames.h"

#include "frame_phase.h"
#include "frame_values.h"
#include "io/text.h"

namespace io {
namespace {

using gdcm::DataSet;
using gdcm::Tag;
using Numbers = std::vector<double>;

const Tag image_position(0x0020, 0x0032);
const Tag image_type(0x0008, 0x0008);
const Tag modality(0x0008, 0x0060);
const Tag between_slices(0x0018, 0x0088);
const Tag slice_thickness(0x0018, 0x0050);
const Tag value_mapping(0x0040, 0x9096);

// Adds the elements of the first item of a sequence, unless `flat` has them.
void add_item(const DataSet &set, const Tag &sequence, DataSet &flat) {
  if (const std::vector<DataSet> items = items_of(set, sequence); !items.empty()) {
    for (const gdcm::DataElement &element : items[0].GetDES()) {
      if (!element.IsEmpty() && element.GetTag().GetGroup() >= 8) {
        flat.Insert(element);
      }
    }
  }
}

// The elements of all functional groups, side by side. A converter's copies of old elements, and
// a vendor's own groups, may contradict the standard's, so they come last or not at all.
DataSet flattened(const DataSet &groups) {
  const Tag converted[] = {{0x0020, 0x9171}, {0x0020, 0x9170}};
  DataSet flat;
  for (const gdcm::DataElement &group : groups.GetDES()) {
    const Tag &tag = group.GetTag();
    if (tag.IsPublic() && tag != converted[0] && tag != converted[1]) {
      add_item(groups, tag, flat);
    }
  }
  add_item(groups, converted[0], flat);
  add_item(groups, converted[1], flat);
  return flat;
}

// The first of the candidates that has so many numbers.
Numbers first_with(size_t count, std::initializer_list<Numbers> candidates) {
  for (const Numbers &numbers : candidates) {
    if (numbers.size() == count) {
      return numbers;
    }
  }
  return {};
}

void read_plane(const FrameScope &scope, DicomFrame &frame) {
  hb_slice &slice = frame.slice;
  Numbers at =
      first_with(3, {scope.decimals(image_position), scope.binaries<double>({0x20, 0x9301})});
  frame.has_position = !at.empty();
  std::copy(at.begin(), at.end(), slice.position);

  Numbers axes =
      first_with(6, {scope.decimals({0x20, 0x37}), scope.binaries<double>({0x20, 0x9302})});
  frame.has_orientation = !axes.empty() && std::hypot(axes[0], axes[1], axes[2]) > 0 &&
                          std::hypot(axes[3], axes[4], axes[5]) > 0;
  axes = frame.has_orientation ? axes : Numbers{1, 0, 0, 0, 1, 0};
  std::copy(axes.begin(), axes.end(), slice.orientation);

  // In the patient; or at a radiograph's detector, a scanned film or a portal image.
  Numbers apart = first_with(2, {scope.decimals({0x28, 0x30}), scope.decimals({0x18, 0x1164}),
                                 scope.decimals({0x18, 0x2010}), scope.decimals({0x3002, 0x11})});
  constexpr double centimetres = 3; // an ultrasound region's code for them
  if (apart.empty() && scope.binary<uint16_t>({0x18, 0x6024}) == centimetres &&
      scope.binary<uint16_t>({0x18, 0x6026}) == centimetres) {
    apart = {10 * scope.binary<double>({0x18, 0x602e}), 10 * scope.binary<double>({0x18, 0x602c})};
  }
  frame.has_spacing = !apart.empty() && apart[0] > 0 && apart[1] > 0;
  slice.spacing[0] = frame.has_spacing ? apart[1] : 1;
  slice.spacing[1] = frame.has_spacing ? apart[0] : 1;
  slice.size[0] = frame.file->columns;
  slice.size[1] = frame.file->rows;
  slice.thickness = std::max(0., scope.decimal(slice_thickness).value_or(0));
  slice.step = std::fabs(scope.decimal(between_slices).value_or(0));
}

// Where a file states only its first frame's position, the others lie along the normal.
void place_after_first(const FrameScope &scope, const Numbers &offsets, DicomFrame &frame) {
  hb_slice &slice = frame.slice;
  const double *v = slice.orientation;
  const double normal[3] = {v[1] * v[5] - v[2] * v[4], v[2] * v[3] - v[0] * v[5],
                            v[0] * v[4] - v[1] * v[3]};
  double height = 0;
  if (!offsets.empty()) { // which are the patient's z, if the first is the position's
    const bool is_absolute = offsets[0] != 0 && std::fabs(offsets[0] - slice.position[2]) < 0.01;
    height = (offsets[scope.frame] - offsets[0]) * (is_absolute && normal[2] < -0.999 ? -1 : 1);
    for (const size_t other : {scope.frame - 1, scope.frame + 1}) { // a list of planes lacks none
      if (other < offsets.size()) {
        slice.thickness =
            std::max(slice.thickness, std::fabs(offsets[other] - offsets[scope.frame]));
      }
    }
  } else {
    const double stated = scope.decimal(between_slices).value_or(0);
    const double step = stated != 0 ? stated : slice.thickness;
    const double number =
        scope.binary<uint16_t>({0x0054, 0x0080}, scope.frame); // a SPECT's, from 1
    frame.has_step = step != 0;
    height = (frame.has_step ? step : 1) * (number > 0 ? number - 1 : frame.index);
  }
  const double length = std::hypot(normal[0], normal[1], normal[2]);
  for (int axis = 0; length > 0 && axis < 3; ++axis) {
    slice.position[axis] += height * normal[axis] / length;
  }
}

void add_frames(const DicomFile &file, bool is_alone, std::vector<DicomFrame> &frames,
                std::vector<PhaseWords> &words) {
  const DataSet &set = file.content.set;
  const auto count = static_cast<size_t>(file.frames);
  const std::string subject = is_alone ? "" : file.name + ' ';
  const std::vector<DataSet> each = items_of(set, {0x5200, 0x9230});
  const Numbers doses = decimals_of(set, {0x3004, 0x0c});
  Numbers offsets = doses.empty() ? decimals_of(set, {0x18, 0x2005}) : doses;
  if (count > 1 &&
      ((each.size() > 1 && each.size() != count) || (!doses.empty() && doses.size() < count))) {
    throw std::runtime_error(subject + format("has %zu frames, but states the places of %zu", count,
                                              std::max(each.size(), doses.size())));
  }
  if (offsets.size() < count || offsets.front() == offsets.back()) {
    offsets.clear();
  }
  const std::string type = text_of(set, image_type);
  if (count > 1 && text_of(set, modality) == "NM" && !has_word(type, {"RECON"}) &&
      has_word(type, {"TOMO", "DYNAMIC", "GATED", "STATIC", "WHOLE BODY"})) {
    throw std::runtime_error(subject + "holds a gamma camera's projections, which are no slices; "
                                       "give the reconstructed series");
  }
  if (has_word(type, {"MOSAIC"})) {
    throw std::runtime_error(subject + "is a Siemens mosaic, with many slices in one picture; "
                                       "convert it with dcm2niix");
  }
  if (!items_of(set, {0x0028, 0x3000}).empty()) {
    throw std::runtime_error(subject + "gives its values by a Modality LUT, which cannot be read");
  }
  const std::vector<DataSet> for_all = items_of(set, {0x5200, 0x9229});
  const DataSet shared = for_all.empty() ? DataSet() : flattened(for_all[0]);
  DataSet nested;
  for (const Tag &sequence : {Tag(0x0054, 0x0022), Tag(0x0018, 0x6011), value_mapping}) {
    add_item(set, sequence, nested);
  }
  size_t placed = 0;
  for (size_t index = 0; index < count; ++index) {
    const DataSet own =
        each.empty() ? DataSet() : flattened(each[std::min(index, each.size() - 1)]);
    const FrameScope scope{own, shared, set, nested, index};
    DicomFrame &frame = frames.emplace_back();
    frame.file = &file;
    frame.index = static_cast<int>(index);
    frame.name = count == 1 ? file.name : subject + format("frame %zu", index + 1);
    frame.encoding = encoding_of(scope, file);
    read_plane(scope, frame);
    if (each.size() == count && frame.has_position &&
        (own.FindDataElement(image_position) || own.FindDataElement(Tag(0x20, 0x9301)))) {
      ++placed;
    } else if (count > 1) {
      place_after_first(scope, offsets, frame);
    }
    words.push_back(read_phase(scope, file, frame.slice));
  }
  if (placed > 0 && placed < count) {
    throw std::runtime_error(subject +
                             format("has %zu frames, but states the places of %zu", count, placed));
  }
}

} // namespace

std::vector<DicomFrame> frames_of(const std::vector<const DicomFile *> &files) {
  std::vector<DicomFrame> frames;
  std::vector<PhaseWords> words;
  for (const DicomFile *file : files) {
    add_frames(*file, files.size() == 1, frames, words);
  }
  std::vector<hb_slice *> slices;
  slices.reserve(frames.size());
  for (DicomFrame &frame : frames) {
    slices.push_back(&frame.slice);
  }
  rank_words(words, slices);
  return frames;
}

} // namespace io
