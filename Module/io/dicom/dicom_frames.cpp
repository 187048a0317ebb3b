#include "dicom_frames.h"

#include "io/text.h"
#include "tags.h"

#include <array>
#include <map>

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

// Looks for an element among a frame's own, those that the frames share, and the file's.
struct Scope {
  const DataSet &own;
  const DataSet &shared;
  const DataSet &file;
  const DataSet &nested; // in the file's sequences of detectors, regions and mappings
  size_t frame;

  const DataSet &with(const Tag &tag) const {
    for (const DataSet *set : {&own, &shared, &file}) {
      if (!text_of(*set, tag).empty() || (set != &file && set->FindDataElement(tag))) {
        return *set;
      }
    }
    return nested.FindDataElement(tag) ? nested : file;
  }
  std::string text(const Tag &tag) const { return text_of(with(tag), tag); }
  Numbers decimals(const Tag &tag) const { return decimals_of(with(tag), tag); }
  std::optional<double> decimal(const Tag &tag) const { return first_of(decimals(tag)); }
  template <typename Number> Numbers binaries(const Tag &tag) const {
    const std::vector<Number> numbers = binaries_of<Number>(with(tag), tag);
    return {numbers.begin(), numbers.end()};
  }
  template <typename Number> double binary(const Tag &tag, size_t index = 0) const {
    const std::string_view bytes = bytes_of(with(tag), tag);
    Number number = 0;
    if ((index + 1) * sizeof number <= bytes.size()) {
      std::memcpy(&number, bytes.data() + index * sizeof number, sizeof number);
    }
    return std::isfinite(1. * number) ? number : 0;
  }
};

bool has_word(const std::string &text, std::initializer_list<const char *> words) {
  return std::any_of(words.begin(), words.end(),
                     [&](const char *word) { return text.find(word) != std::string::npos; });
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

void read_plane(const Scope &scope, DicomFrame &frame) {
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
void place_after_first(const Scope &scope, const Numbers &offsets, DicomFrame &frame) {
  hb_slice &slice = frame.slice;
  const double *v = slice.orientation;
  const double normal[3] = {v[1] * v[5] - v[2] * v[4], v[2] * v[3] - v[0] * v[5],
                            v[0] * v[4] - v[1] * v[3]};
  double height = 0;
  if (!offsets.empty()) { // which are the patient's z, if the first is the position's
    const bool is_absolute = offsets[0] != 0 && std::fabs(offsets[0] - slice.position[2]) < 0.01;
    height = (offsets[scope.frame] - offsets[0]) * (is_absolute && normal[2] < -0.999 ? -1 : 1);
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

void read_padding(const Scope &scope, const DicomFile &file, hb_encoding &encoding) {
  const auto read = [&](uint16_t limit) {
    if (file.is_float) {
      return file.bits == 32
                 ? scope.binaries<float>({0x28, static_cast<uint16_t>(0x122 + 2 * limit)})
                 : scope.binaries<double>({0x28, static_cast<uint16_t>(0x123 + 2 * limit)});
    }
    const Tag tag(0x28, static_cast<uint16_t>(0x120 + limit));
    return encoding.is_signed ? scope.binaries<int16_t>(tag) : scope.binaries<uint16_t>(tag);
  };
  if (const std::optional<double> value = first_of(read(0))) {
    const double limit = first_of(read(1)).value_or(*value);
    encoding.has_padding = true;
    encoding.padding[0] = std::min(*value, limit);
    encoding.padding[1] = std::max(*value, limit);
  }
}

hb_encoding encoding_of(const Scope &scope, const DicomFile &file) {
  hb_encoding encoding{};
  const auto bits = static_cast<int>(scope.binary<uint16_t>({0x28, 0x101}));
  const auto high_bit = static_cast<int>(scope.binary<uint16_t>({0x28, 0x102}));
  encoding.bits = bits > 0 && bits <= file.bits ? bits : file.bits;
  const bool is_raised = high_bit >= encoding.bits && high_bit < file.bits && !file.is_compressed();
  encoding.high_bit = is_raised ? high_bit : encoding.bits - 1;
  encoding.is_signed = scope.binary<uint16_t>({0x28, 0x103}) == 1;
  read_padding(scope, file, encoding);

  encoding.slope = scope.decimal({0x28, 0x1053}).value_or(1);
  encoding.slope = encoding.slope == 0 ? 1 : encoding.slope; // as some write for none
  encoding.intercept = scope.decimal({0x28, 0x1052}).value_or(0);
  const double mapped = scope.binary<double>({0x40, 0x9225});
  if (const double dose = scope.decimal({0x3004, 0x0e}).value_or(0); dose != 0) {
    encoding.slope = dose;
    encoding.intercept = 0;
  } else if (mapped != 0 && encoding.slope == 1 && encoding.intercept == 0) {
    encoding.slope = mapped;
    encoding.intercept = scope.binary<double>({0x40, 0x9224});
  }
  return encoding;
}

// Such as 20240131 and 235959.5, with any colons and dots of old files left out.
double moment_of(std::string text, size_t digits) {
  text.erase(std::remove(text.begin(), text.end(), ':'), text.end());
  text.append(digits - std::min(digits, text.size()), '0');
  const double moment = std::strtod(text.c_str(), nullptr);
  return std::fabs(moment) < 1e9 ? moment : 0;
}

// Marks and clocks that are text, which are ranked once all are known.
using Words = std::array<std::string, 4>;
constexpr int first_worded_mark = HB_SLICE_MARKS - 3;

Words read_phase(const Scope &scope, DicomFrame &frame) {
  const DicomFile &file = *frame.file;
  const auto decimal = [&](const Tag &tag) { return scope.decimal(tag).value_or(0); };
  const auto of_frame = [&](uint16_t vector) { // nuclear medicine lists them for all frames
    return scope.binary<uint16_t>({0x0054, vector}, scope.frame);
  };
  const std::optional<double> instance = scope.decimal({0x20, 0x13});
  hb_slice &slice = frame.slice;
  slice.has_number = file.frames > 1 || (instance && std::fabs(*instance) <= INT32_MAX);
  slice.number = file.frames > 1 ? frame.index : slice.has_number ? std::lround(*instance) : 0;

  const double marks[first_worded_mark] = {
      decimal({0x20, 0x100}) + scope.binary<uint32_t>({0x20, 0x9128}), // the temporal position
      scope.binary<float>({0x20, 0x9241}),                             // the heart's phase
      scope.binary<float>({0x20, 0x9245}),                             // the breath's
      of_frame(0x10),                                                  // the energy window
      of_frame(0x60),                                                  // the R-R interval
      of_frame(0x70),                                                  // the time slot
      decimal({0x20, 0x12}),                                           // the acquisition
      scope.binary<uint16_t>({0x20, 0x9156}),                          // the frame's
      decimal({0x18, 0x86}),                                           // the echo
      decimal({0x18, 0x81}) + scope.binary<double>({0x18, 0x9082}),    // its time
      scope.binary<double>({0x18, 0x9087}),                            // the b-value
      decimal({0x20, 0x9056}),                                         // the stack
      file.frames > 1 ? instance.value_or(0) : 0};
  std::copy(std::begin(marks), std::end(marks), slice.marks);

  const std::string stamp = names_of({scope.text({0x18, 0x9074}), scope.text({0x08, 0x2a})});
  const bool has_stamp = stamp.size() > 8;
  const Tag dimensions(0x20, 0x9157);
  const double clocks[HB_SLICE_CLOCKS - 1] = {
      scope.binary<uint32_t>(dimensions, 0),
      scope.binary<uint32_t>(dimensions, 1),
      scope.binary<uint32_t>(dimensions, 2),
      scope.binary<uint32_t>(dimensions, 3),
      scope.binary<uint32_t>(dimensions, 4),
      decimal({0x18, 0x1060}) + scope.binary<double>({0x20, 0x9153}), // since the trigger
      decimal({0x54, 0x1300}),                                        // a PET frame's time
      moment_of(has_stamp ? stamp.substr(0, 8) : scope.text({0x08, 0x22}), 8),
      moment_of(has_stamp ? stamp.substr(8) : scope.text({0x08, 0x32}), 6),
      scope.binary<uint16_t>({0x54, 0x1330}), // a PET slice's index
      static_cast<double>(slice.number)};
  std::copy(std::begin(clocks), std::end(clocks), slice.clocks);

  const std::string type = scope.text({0x08, 0x9007}) + scope.text(image_type);
  slice.is_aside = has_word(type, {"LOCALIZER", "SCOUT", "SCREEN", "PROJECTION IMAGE", "DOSE_INFO",
                                   "DOSE REPORT"}) ||
                   file.content.storage_class == "1.2.840.10008.5.1.4.1.1.7"; // a secondary capture
  return {(has_word(type, {"ORIGINAL"}) ? "0" : "1") + type, scope.text({0x18, 0x1210}),
          file.frames > 1 ? file.name : "", file.name.substr(0, file.name.rfind('/') + 1)};
}

void rank_words(const std::vector<Words> &words, std::vector<DicomFrame> &frames) {
  for (size_t which = 0; which < std::tuple_size_v<Words>; ++which) {
    std::map<std::string, double> ranks;
    for (const Words &own : words) {
      ranks[own[which]];
    }
    double next = 0;
    for (auto &[word, rank] : ranks) {
      rank = next++;
    }
    const size_t mark = first_worded_mark + which;
    for (size_t index = 0; index < frames.size(); ++index) {
      hb_slice &slice = frames[index].slice;
      (mark < HB_SLICE_MARKS ? slice.marks[mark] : slice.clocks[HB_SLICE_CLOCKS - 1]) =
          ranks[words[index][which]];
    }
  }
}

void add_frames(const DicomFile &file, bool is_alone, std::vector<DicomFrame> &frames,
                std::vector<Words> &words) {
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
    const Scope scope{own, shared, set, nested, index};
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
    words.push_back(read_phase(scope, frame));
  }
  if (placed > 0 && placed < count) {
    throw std::runtime_error(subject +
                             format("has %zu frames, but states the places of %zu", count, placed));
  }
}

} // namespace

std::vector<DicomFrame> frames_of(const std::vector<const DicomFile *> &files) {
  std::vector<DicomFrame> frames;
  std::vector<Words> words;
  for (const DicomFile *file : files) {
    add_frames(*file, files.size() == 1, frames, words);
  }
  rank_words(words, frames);
  return frames;
}

} // namespace io
