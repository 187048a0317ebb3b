// A SEG has a frame for each slice of each segment, or as a label map one for each slice. Every
// slice gets at least one, so that readers find the whole grid.
#include "characters.h"
#include "classes.h"
#include "colours.h"
#include "derived.h"
#include "io/image/segments.h"
#include "io/text.h"
#include "writers.h"

#include <hauberk/reorient.h>

#include "itkHauberkContext.h"

#include <fstream>
#include <set>

namespace io {
namespace {

using gdcm::DataSet;

constexpr int series_step = 2000;
constexpr size_t most_paragraph_bytes = 1024;

using Place = std::pair<unsigned, int64_t>; // a layer, and a value in it

// The labels, a slice at a time on the SEG's grid.
class Slices {
public:
  Slices(itk::HauberkContext &context, const hb_volume &volume, unsigned layers, const Image &scan)
      : grid(hb_grid_turned_like(&volume.grid, &scan.volume.grid)), context_(context),
        volume_(volume), layers_(layers) {
    if (hb_grid_is_within(&grid, &scan.volume.grid)) {
      grid = scan.volume.grid;
    }
    slice_ = make_image(context, slice_of(grid, 0), volume.pixel, layers);
  }

  int64_t pixels() const { return grid.size[0] * grid.size[1]; }

  // Calls `take` with each run of a value other than 0, as its place, first pixel and end.
  template <typename Take> void visit(int64_t slice, Take take) {
    slice_.volume.grid = slice_of(grid, slice);
    itk::HauberkCall call(&context_);
    call.Check(hb_reorient(call.Get(), &volume_, static_cast<int>(layers_), &slice_.volume));
    const int64_t count = pixels();
    for (unsigned layer = 0; layer < layers_; ++layer) {
      for (int64_t first = 0, end = 0; first < count; first = end) {
        const double value = voxel_of(slice_.volume, first * layers_ + layer);
        if (!(value >= 0 && value <= UINT32_MAX) || value != std::floor(value)) {
          throw std::runtime_error(format("a SEG holds labels, and %g is none", value));
        }
        while (end < count && voxel_of(slice_.volume, end * layers_ + layer) == value) {
          ++end;
        }
        if (value != 0) {
          take(Place(layer, static_cast<int64_t>(value)), first, end);
        }
      }
    }
  }

  hb_grid grid;

private:
  itk::HauberkContext &context_;
  hb_volume volume_;
  unsigned layers_;
  Image slice_;
};

struct Entry {
  Segment segment;
  std::map<int64_t, int64_t> frames{}; // for each slice that has it
  int64_t number = 0;                  // in the SEG
};

// Those that `like` lists, and any other values of a single layer.
std::map<Place, Entry> find_entries(Slices &slices, const Image &like) {
  std::map<Place, Entry> entries;
  for (const Segment &segment : like.segments) {
    entries[like.layers > 1 ? Place(segment.layer, segment.value) : Place(0, segment.label)] = {
        segment};
  }
  for (int64_t slice = 0; slice < slices.grid.size[2]; ++slice) {
    slices.visit(slice, [&](const Place &place, int64_t, int64_t) {
      if (like.layers == 1 && entries.count(place) == 0) {
        entries[place] = {{place.second, "", {}}};
      }
      if (const auto entry = entries.find(place); entry != entries.end()) {
        entry->second.frames[slice] = 0;
      }
      if (entries.size() > UINT16_MAX) {
        throw std::runtime_error("a SEG holds at most 65535 labels");
      }
    });
  }
  if (entries.empty()) {
    entries[{0, 1}] = {{1, "", {}}};
  }
  return entries;
}

// Cut between letters.
std::string shortened(std::string text, size_t most) {
  while (most < text.size() && (text[most] & 0xc0) == 0x80) {
    --most;
  }
  text.resize(std::min(most, text.size()));
  return text;
}

DataSet describe_segment(const Entry &entry, std::vector<std::string> &remarks) {
  const Segment &segment = entry.segment;
  std::string name = segment.name.empty() ? "Label " + std::to_string(segment.label)
                                          : as_utf8(segment.name, utf8_term);
  std::replace_if(
      name.begin(), name.end(), [](unsigned char letter) { return letter < ' ' || letter == 0x7f; },
      ' ');
  std::string line = shortened(name, most_line_bytes);
  std::replace(line.begin(), line.end(), '\\', '/'); // which would part two values
  DataSet set = item({{"SegmentLabel", line},
                      {"SegmentAlgorithmType", "SEMIAUTOMATIC"},
                      {"SegmentAlgorithmName", "Hauberk"}});
  if (line != name) {
    put_text(set, "SegmentDescription", shortened(name, most_paragraph_bytes));
    remarks.push_back("the name of label " + std::to_string(segment.label) +
                      " does not fit a segment's label, and is given in its description");
  }
  put_number(set, "SegmentNumber", static_cast<double>(entry.number));
  const DataSet kind =
      entry.number == 0 ? code("125040", "Background") : code("85756007", "Tissue", "SCT");
  put_items(set, "SegmentedPropertyCategoryCodeSequence", {kind});
  put_items(set, "SegmentedPropertyTypeCodeSequence", {kind});
  if (segment.colour) {
    put_numbers(set, "RecommendedDisplayCIELabValue", lab_of(*segment.colour));
  }
  return set;
}

// `segment` is 0 in a label map.
DataSet describe_frame(const Image &scan, const hb_grid &grid, int64_t slice, int64_t segment) {
  DataSet frame;
  std::vector<DataSet> derivations;
  const DicomStudy::Slice *source = source_slice_at(scan, grid, slice);
  if (auto reference = source != nullptr ? reference_to(*source) : std::nullopt) {
    put_text(*reference, "SpatialLocationsPreserved", "YES");
    put_items(*reference, "PurposeOfReferenceCodeSequence",
              {code("121322", "Source image for image processing operation")});
    put_items(derivations.emplace_back(), "SourceImageSequence", {*reference});
    put_items(derivations[0], "DerivationCodeSequence", {code("113076", "Segmentation")});
  }
  put_items(frame, "DerivationImageSequence", derivations);
  std::vector<double> indices{static_cast<double>(slice + 1)};
  if (segment > 0) {
    indices.insert(indices.begin(), static_cast<double>(segment));
    DataSet identity;
    put_number(identity, "ReferencedSegmentNumber", indices[0]);
    put_items(frame, "SegmentIdentificationSequence", {identity});
  }
  DataSet content;
  put_numbers(content, "DimensionIndexValues", indices);
  put_items(frame, "FrameContentSequence", {content});
  const hb_grid own = slice_of(grid, slice);
  DataSet position;
  put_numbers(position, "ImagePositionPatient", {own.origin, own.origin + 3});
  put_items(frame, "PlanePositionSequence", {position});
  return frame;
}

void describe_grid(DataSet &set, const hb_grid &grid, bool is_binary) {
  DataSet measures;
  put_numbers(measures, "PixelSpacing", {grid.spacing[1], grid.spacing[0]});
  put_number(measures, "SliceThickness", grid.spacing[2]);
  put_number(measures, "SpacingBetweenSlices", grid.spacing[2]);
  DataSet orientation;
  put_numbers(orientation, "ImageOrientationPatient", orientation_of(grid));
  DataSet shared;
  put_items(shared, "PixelMeasuresSequence", {measures});
  put_items(shared, "PlaneOrientationSequence", {orientation});
  put_items(set, "SharedFunctionalGroupsSequence", {shared});

  const DataSet organisation = item({{"DimensionOrganizationUID", fresh_uid()}});
  put_items(set, "DimensionOrganizationSequence", {organisation});
  std::vector<DataSet> dimensions;
  const auto add = [&](const char *group, const char *keyword) {
    put_pointer(dimensions.emplace_back(organisation), "DimensionIndexPointer", keyword);
    put_pointer(dimensions.back(), "FunctionalGroupPointer", group);
  };
  if (is_binary) {
    add("SegmentIdentificationSequence", "ReferencedSegmentNumber");
  }
  add("PlanePositionSequence", "ImagePositionPatient");
  put_items(set, "DimensionIndexSequence", dimensions);
}

void refer_to_series(DataSet &set, const DicomStudy &study) {
  std::map<std::string, std::vector<DataSet>> instances;
  std::vector<DataSet> sources;
  std::set<std::string> seen;
  for (DicomStudy::Slice slice : study.slices) {
    slice.frame = 0;
    if (const auto reference = reference_to(slice);
        reference && !slice.series.empty() && seen.insert(slice.sop_instance).second) {
      instances[slice.series].push_back(*reference);
      sources.push_back(*reference);
    }
  }
  std::vector<DataSet> series;
  for (const auto &[uid, references] : instances) {
    put_items(series.emplace_back(item({{"SeriesInstanceUID", uid}})), "ReferencedInstanceSequence",
              references);
  }
  if (!series.empty()) {
    put_items(set, "ReferencedSeriesSequence", series);
    put_items(set, "SourceImageSequence", sources);
  }
}

// Gives the frames' descriptions, and each entry the numbers of its own.
std::vector<DataSet> list_binary_frames(const std::vector<Entry *> &entries, const Image &scan,
                                        const hb_grid &grid) {
  for (int64_t slice = 0; slice < grid.size[2]; ++slice) {
    if (std::none_of(entries.begin(), entries.end(),
                     [&](const Entry *entry) { return entry->frames.count(slice) > 0; })) {
      entries[0]->frames[slice] = 0;
    }
  }
  std::vector<DataSet> frames;
  for (Entry *entry : entries) {
    if (entry->frames.empty()) { // readers lose a segment that has none
      entry->frames[0] = 0;
    }
    for (auto &[slice, frame] : entry->frames) {
      frame = static_cast<int64_t>(frames.size());
      frames.push_back(describe_frame(scan, grid, slice, entry->number));
    }
  }
  return frames;
}

void put_frames(DataSet &set, Slices &slices, const std::map<Place, Entry> &entries, size_t frames,
                int bits) {
  put_pixel_format(set, slices.grid, bits, false);
  put_number(set, "NumberOfFrames", static_cast<double>(frames));
  const int64_t pixels = slices.pixels();
  char *bytes = put_pixels(set, (frames * static_cast<size_t>(pixels * bits) + 7) / 8, bits == 16);
  for (int64_t slice = 0; slice < slices.grid.size[2]; ++slice) {
    slices.visit(slice, [&](const Place &place, int64_t first, int64_t end) {
      const auto entry = entries.find(place);
      if (entry == entries.end()) {
        return;
      }
      const auto number = static_cast<uint16_t>(entry->second.number);
      const int64_t start = pixels * (bits == 1 ? entry->second.frames.at(slice) : slice);
      for (int64_t at = start + first; at < start + end; ++at) {
        if (bits == 16) {
          std::memcpy(bytes + 2 * at, &number, sizeof number);
        } else {
          char &byte = bytes[at * bits / 8];
          byte = static_cast<char>(bits == 8 ? number : byte | 1 << at % 8);
        }
      }
    });
  }
}

} // namespace

void check_segmentation_source(const Image &scan) {
  if (!scan.study) {
    throw std::runtime_error("a SEG belongs to a DICOM scan, and none was given; `hauberk convert "
                             "LABELS SEG.dcm --scan FOLDER` names one");
  }
}

void write_segmentation(itk::HauberkContext &context, const std::string &path,
                        const hb_volume &volume, const Image &like, const Image &scan,
                        bool wants_binary, std::vector<std::string> &remarks) {
  check_segmentation_source(scan);
  Slices slices(context, volume, like.layers, scan);
  std::map<Place, Entry> entries = find_entries(slices, like);
  std::vector<Entry *> ordered;
  bool needs_utf8 = false;
  for (auto &[place, entry] : entries) {
    ordered.push_back(&entry);
    needs_utf8 = needs_utf8 || !is_ascii(entry.segment.name);
  }
  std::sort(ordered.begin(), ordered.end(), [](const Entry *one, const Entry *other) {
    return one->segment.label < other->segment.label;
  });
  const int64_t last = ordered.back()->segment.label;
  const bool counts_up = last == static_cast<int64_t>(ordered.size());
  const bool is_binary = wants_binary || counts_up || like.layers > 1 || last > UINT16_MAX;
  if (is_binary && !counts_up) {
    remarks.push_back(format("a binary SEG must number its segments from 1 to %zu, so the labels "
                             "keep their order and names, but not their numbers",
                             ordered.size()));
  }

  Derived derived(scan.study.get(), needs_utf8, remarks);
  DataSet &set = derived.set;
  derived.name_series(series_step, "Segmented by Hauberk");
  put_text(set, "SOPClassUID", is_binary ? binary_seg_class : label_map_class);
  put_text(set, "Modality", "SEG");
  put_text(set, "ImageType", "DERIVED\\PRIMARY"); // as the standard demands
  put_text(set, "DerivationDescription", "Labels written by Hauberk");
  put_text(set, "DeviceSerialNumber", "0");
  put_text(set, "InstanceNumber", "1");
  put_text(set, "ContentLabel", "SEGMENTATION");
  put_text(set, "ContentDescription");
  put_text(set, "ContentCreatorName");
  put_text(set, "SegmentationType", is_binary ? "BINARY" : "LABELMAP");
  refer_to_series(set, *scan.study);
  describe_grid(set, slices.grid, is_binary);

  std::vector<DataSet> segments;
  if (!is_binary) {
    segments.push_back(describe_segment({{0, "Background", {}}}, remarks));
    put_number(set, "PixelPaddingValue", 0);
  }
  for (Entry *entry : ordered) {
    entry->number = is_binary ? static_cast<int64_t>(segments.size()) + 1 : entry->segment.label;
    segments.push_back(describe_segment(*entry, remarks));
  }
  put_items(set, "SegmentSequence", segments);

  std::vector<DataSet> frames;
  if (is_binary) {
    frames = list_binary_frames(ordered, scan, slices.grid);
  }
  for (int64_t slice = 0; slice < slices.grid.size[2] && !is_binary; ++slice) {
    frames.push_back(describe_frame(scan, slices.grid, slice, 0));
  }
  put_items(set, "PerFrameFunctionalGroupsSequence", frames);
  put_frames(set, slices, entries, frames.size(), is_binary ? 1 : last <= UINT8_MAX ? 8 : 16);
  std::ofstream file(path, std::ios::binary);
  write_dicom(file, set);
}

} // namespace io
