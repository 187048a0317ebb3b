// A SEG describes its segments in one sequence, and each frame's place and segment in another.
#include "characters.h"
#include "colours.h"
#include "frame_pixels.h"
#include "io/text.h"
#include "readers.h"
#include "regions.h"

namespace io {
namespace {

using gdcm::DataSet;

// Of direction cosines, and as a share of the spacing.
constexpr double tolerance = 1e-3;

// What the file states for each frame, for all frames, or as a plain image would.
class Groups {
public:
  explicit Groups(const DataSet &set)
      : set_(set), shared_(items_of(set, "SharedFunctionalGroupsSequence")),
        frames_(items_of(set, "PerFrameFunctionalGroupsSequence")) {}

  size_t count() const { return frames_.size(); }

  DataSet find(size_t frame, const char *group, const char *keyword) const {
    for (const DataSet *groups : {frame < frames_.size() ? &frames_[frame] : nullptr,
                                  shared_.empty() ? nullptr : shared_.data()}) {
      for (const DataSet &own :
           groups != nullptr ? items_of(*groups, group) : std::vector<DataSet>()) {
        if (!bytes_of(own, tag(keyword)).empty()) {
          return own;
        }
      }
    }
    return set_;
  }

  std::vector<double> decimals(size_t frame, const char *group, const char *keyword) const {
    return decimals_of(find(frame, group, keyword), keyword);
  }

  std::vector<double> needed(size_t frame, const char *group, const char *keyword,
                             size_t count) const {
    std::vector<double> numbers = decimals(frame, group, keyword);
    if (numbers.size() != count) {
      throw std::runtime_error(format("has no valid %s for frame %zu, so it has no place in a scan",
                                      keyword, frame + 1));
    }
    return numbers;
  }

  double measure(size_t frame, const char *keyword) const {
    return std::fabs(first_of(decimals(frame, "PixelMeasuresSequence", keyword)).value_or(0));
  }

private:
  const DataSet &set_;
  std::vector<DataSet> shared_;
  std::vector<DataSet> frames_;
};

std::vector<hb_placed_picture> place_frames(const Groups &groups, hb_pictures &pictures) {
  std::vector<hb_placed_picture> frames(static_cast<size_t>(pictures.count));
  for (size_t frame = 0; frame < frames.size(); ++frame) {
    const auto at = groups.needed(frame, "PlanePositionSequence", "ImagePositionPatient", 3);
    const auto axes =
        groups.needed(frame, "PlaneOrientationSequence", "ImageOrientationPatient", 6);
    const auto apart = groups.needed(frame, "PixelMeasuresSequence", "PixelSpacing", 2);
    frames[frame] = {{at[0], at[1], at[2]}, groups.measure(frame, "SliceThickness"), 0, 0};
    for (size_t number = 0; number < axes.size(); ++number) {
      double &cosine = pictures.axes[number / 3][number % 3];
      double &spacing = pictures.spacing[number / 3];
      if (frame == 0) {
        cosine = axes[number];
        spacing = apart[1 - number / 3];
      } else if (std::fabs(cosine - axes[number]) > tolerance ||
                 std::fabs(spacing - apart[1 - number / 3]) > tolerance * spacing) {
        throw std::runtime_error("has frames that differ in orientation or spacing");
      }
    }
  }
  pictures.step = groups.measure(0, "SpacingBetweenSlices");
  return frames;
}

std::optional<Colour> palette_colour(const DataSet &set, int64_t value) {
  Colour colour{};
  size_t channel = 0;
  for (const std::string name : {"Red", "Green", "Blue"}) {
    const auto form = binaries_of<uint16_t>(set, tag(name + "PaletteColorLookupTableDescriptor"));
    const gdcm::Tag data = tag(name + "PaletteColorLookupTableData");
    const std::string_view bytes = bytes_of(set, data);
    const size_t count = form.size() != 3 || form[0] == 0 ? 65536 : form[0];
    if (form.size() != 3 || bytes.size() < count) {
      return std::nullopt;
    }
    const auto at = static_cast<size_t>(
        std::clamp<int64_t>(value - form[1], 0, static_cast<int64_t>(count) - 1));
    const double entry = bytes.size() >= 2 * count && (count > 1 || form[2] > 8)
                             ? binaries_of<uint16_t>(set, data)[at]
                             : static_cast<uint8_t>(bytes[at]);
    colour[channel++] = std::min(entry / (form[2] > 8 ? UINT16_MAX : UINT8_MAX), 1.);
  }
  return colour;
}

Segment describe_segment(const DataSet &set, const DataSet &listed, uint16_t number) {
  std::string name = text_of(listed, "SegmentLabel");
  for (const DataSet &type : items_of(listed, "SegmentedPropertyTypeCodeSequence")) {
    name = name.empty() ? text_of(type, "CodeMeaning") : name;
  }
  const auto lab = binaries_of<uint16_t>(listed, tag("RecommendedDisplayCIELabValue"));
  return {number, as_utf8(name, text_of(set, "SpecificCharacterSet")),
          lab.size() == 3 ? colour_of_lab(lab) : palette_colour(set, number)};
}

// By their numbers.
std::map<uint16_t, Segment> list_segments(const DataSet &set) {
  std::map<uint16_t, Segment> segments;
  for (const DataSet &listed : items_of(set, "SegmentSequence")) {
    const std::optional<uint16_t> number = short_of(listed, "SegmentNumber");
    if (!number || !segments.emplace(*number, describe_segment(set, listed, *number)).second) {
      throw std::runtime_error("has a segment with no number of its own");
    }
  }
  return segments;
}

// Values that no segment has are labels with no name. The padding value is the background, or else
// 0 is, unless that is a named structure's.
void list_values(const DataSet &set, const FramePixels &pixels,
                 std::map<uint16_t, Segment> &segments) {
  std::optional<uint16_t> background = short_of(set, "PixelPaddingValue");
  bool is_zero_structure = false;
  for (const DataSet &listed : items_of(set, "SegmentSequence")) {
    for (const DataSet &type : items_of(listed, "SegmentedPropertyTypeCodeSequence")) {
      const uint16_t number = short_of(listed, "SegmentNumber").value_or(0);
      if (text_of(type, "CodeValue") == "125040") {
        background = background.value_or(number);
      } else if (number == 0 && lower_case(segments[0].name) != "background") {
        is_zero_structure = true;
      }
    }
  }
  std::vector<char> is_used(size_t{1} << pixels.bits);
  const hb_volume values{
      pixels.storage.get(), HB_MEMORY_HOST, pixels.bits == 8 ? HB_UINT8 : HB_UINT16, {}};
  for (int64_t at = 0; at < pixels.count; ++at) {
    is_used[static_cast<size_t>(voxel_of(values, at))] = 1;
  }
  for (size_t value = 1; value < is_used.size(); ++value) {
    if (is_used[value] != 0) {
      const auto label = static_cast<uint16_t>(value);
      segments.try_emplace(label, Segment{label, "", palette_colour(set, label)});
    }
  }
  if (background || !is_zero_structure) {
    segments.erase(background.value_or(0));
  }
}

uint16_t segment_of_frame(const Groups &groups, size_t frame,
                          const std::map<uint16_t, Segment> &segments) {
  const char *keyword = "ReferencedSegmentNumber";
  const auto number =
      short_of(groups.find(frame, "SegmentIdentificationSequence", keyword), keyword);
  if (number ? segments.count(*number) == 0 : segments.size() != 1) {
    throw std::runtime_error(format("names none of its segments for frame %zu", frame + 1));
  }
  return number.value_or(segments.begin()->first);
}

// A fraction counts from a half.
int least_inside(const DataSet &set, int bits) {
  if (bits == 1 || text_of(set, "SegmentationType") != "FRACTIONAL") {
    return 1;
  }
  return std::max((short_of(set, "MaximumFractionalValue").value_or((1 << bits) - 1) + 1) / 2, 1);
}

} // namespace

Image read_segmentation(itk::HauberkContext &context, DicomStream &stream,
                        const DicomContent &content, const Image *scan,
                        std::vector<std::string> &remarks) {
  const DataSet &set = content.set;
  if (!shares_frame(text_of(set, "FrameOfReferenceUID"), scan)) {
    throw std::runtime_error(other_frame);
  }
  if (!text_of(set, "ConcatenationUID").empty() &&
      short_of(set, "InConcatenationTotalNumber") != 1) {
    throw std::runtime_error("is one part of a SEG that is split over several files");
  }
  const Groups groups(set);
  const double count = first_of(decimals_of(set, "NumberOfFrames")).value_or(1);
  groups.needed(0, "PlanePositionSequence", "ImagePositionPatient", 3);
  if (count != static_cast<double>(std::max<size_t>(groups.count(), 1))) {
    throw std::runtime_error(format("has %g frames, but describes %zu", count, groups.count()));
  }
  hb_pictures pictures{};
  pictures.count = static_cast<int64_t>(count);
  std::vector<hb_placed_picture> frames = place_frames(groups, pictures);
  const FramePixels pixels = read_frame_pixels(context, stream, content, pictures.count);
  pictures.list = frames.data();
  pictures.size[0] = pixels.columns;
  pictures.size[1] = pixels.rows;
  pictures.pixels = pixels.storage.get();
  pictures.bits = pixels.bits;
  pictures.least = least_inside(set, pixels.bits);

  std::map<uint16_t, Segment> listed = list_segments(set);
  const bool is_map = text_of(set, "SegmentationType") == "LABELMAP" && pixels.bits > 1;
  if (is_map) {
    list_values(set, pixels, listed);
  }
  std::vector<Segment> segments;
  std::vector<int32_t> places(UINT16_MAX + 1, -1);
  for (const auto &[number, segment] : listed) {
    places[number] = static_cast<int32_t>(segments.size());
    segments.push_back(segment);
    segments.back().label = number == 0 ? listed.rbegin()->first + 1 : number;
  }
  if (segments.empty()) {
    throw std::runtime_error("is a SEG with no segment");
  }
  pictures.value_region = is_map ? places.data() : nullptr;
  for (size_t frame = 0; frame < frames.size(); ++frame) {
    frames[frame].first_bit = static_cast<int64_t>(frame) * pixels.frame_bits;
    frames[frame].region = is_map ? 0 : places[segment_of_frame(groups, frame, listed)];
  }

  std::vector<std::string> series;
  for (const DataSet &source : items_of(set, "ReferencedSeriesSequence")) {
    series.push_back(text_of(source, "SeriesInstanceUID"));
  }
  std::vector<hb_region> regions;
  Image image = draw_segments(
      context, segments, scan, series,
      [&](hb_context *library, auto... rest) {
        return hb_stack_pictures(library, &pictures, rest...);
      },
      regions);
  if (pictures.least > 1 && std::all_of(regions.begin(), regions.end(),
                                        [](const auto &region) { return region.voxels == 0; })) {
    remarks.emplace_back("has no fraction of a half or more, so its segments are empty");
  }
  return image;
}

} // namespace io
