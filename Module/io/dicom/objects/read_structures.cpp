// An RTSTRUCT lists its regions of interest (ROIs) in one sequence, and their contours in another.
#include "characters.h"
#include "io/image/mask_set.h"
#include "io/image/segments.h"
#include "io/text.h"
#include "readers.h"
#include "regions.h"

namespace io {
namespace {

using gdcm::DataSet;

struct Outline {
  std::vector<double> points;
  double thickness;
};

struct Roi {
  Segment segment;
  bool is_on_scan = true;
  std::vector<Outline> outlines{};
  int64_t open_count = 0; // points and open contours
};

int64_t number_of(const DataSet &set, const char *keyword) {
  const std::optional<double> number = first_of(decimals_of(set, keyword));
  if (!number || std::fabs(*number) > INT32_MAX) {
    throw std::runtime_error(std::string("has an ROI with no valid ") + keyword);
  }
  return std::llround(*number);
}

std::string describe(const Segment &segment) { return describe_label({segment}, segment.label); }

void read_contours(const DataSet &set, Roi &roi) {
  if (const std::vector<double> colour = decimals_of(set, "ROIDisplayColor"); colour.size() == 3) {
    std::transform(colour.begin(), colour.end(), roi.segment.colour.emplace().begin(),
                   [](double share) { return std::clamp(share / 255, 0., 1.); });
  }
  for (const DataSet &contour : items_of(set, "ContourSequence")) {
    const std::string type = text_of(contour, "ContourGeometricType");
    if (type == "POINT" || type.rfind("OPEN", 0) == 0) {
      ++roi.open_count;
      continue;
    }
    std::vector<double> points = decimals_of(contour, "ContourData");
    const double count = first_of(decimals_of(contour, "NumberOfContourPoints")).value_or(0);

    // Some count a first point that closes the contour, and some do not.
    if (points.size() % 3 != 0 || static_cast<double>(points.size()) < 3 * (count - 1) ||
        (points.empty() && !text_of(contour, "ContourData").empty())) {
      throw std::runtime_error("has a contour of " + describe(roi.segment) +
                               " whose points are invalid, or fewer than it says");
    }
    if (points.size() >= 9) {
      roi.outlines.push_back(
          {std::move(points), first_of(decimals_of(contour, "ContourSlabThickness")).value_or(0)});
    }
  }
}

// An ROI's label is its number. One below 1 takes the next after them all.
std::vector<Roi> read_rois(const DataSet &set, const Image *scan) {
  std::vector<Roi> rois;
  std::map<int64_t, size_t> places;
  for (const DataSet &listed : items_of(set, "StructureSetROISequence")) {
    const int64_t number = number_of(listed, "ROINumber");
    if (!places.emplace(number, rois.size()).second) {
      throw std::runtime_error("has two ROIs with the number " + std::to_string(number));
    }
    const std::string name =
        as_utf8(text_of(listed, "ROIName"), text_of(set, "SpecificCharacterSet"));
    rois.push_back(
        {{number, name, {}}, shares_frame(text_of(listed, "ReferencedFrameOfReferenceUID"), scan)});
  }
  int64_t last = places.empty() ? 0 : std::max<int64_t>(places.rbegin()->first, 0);
  for (Roi &roi : rois) {
    roi.segment.label = roi.segment.label < 1 ? ++last : roi.segment.label;
  }
  for (const DataSet &contours : items_of(set, "ROIContourSequence")) {
    const int64_t number = number_of(contours, "ReferencedROINumber");
    if (places.count(number) == 0) {
      throw std::runtime_error("has contours of the ROI " + std::to_string(number) +
                               ", which it does not list");
    }
    read_contours(contours, rois[places[number]]);
  }
  return rois;
}

std::vector<std::string> series_of(const DataSet &set) {
  std::vector<std::string> uids;
  for (const DataSet &frame : items_of(set, "ReferencedFrameOfReferenceSequence")) {
    for (const DataSet &study : items_of(frame, "RTReferencedStudySequence")) {
      for (const DataSet &series : items_of(study, "RTReferencedSeriesSequence")) {
        uids.push_back(text_of(series, "SeriesInstanceUID"));
      }
    }
  }
  return uids;
}

// One line for each kind of fault, however many ROIs have it.
class Faults {
public:
  void add(const char *fault, const Segment &segment) {
    std::string &names = names_[fault];
    names += (names.empty() ? "" : ", ") + describe(segment);
  }

  void tell(std::vector<std::string> &remarks) const {
    for (const auto &[fault, names] : names_) {
      remarks.push_back((fault + ": ").append(names));
    }
  }

private:
  std::map<std::string, std::string> names_;
};

} // namespace

Image read_structures(itk::HauberkContext &context, const DataSet &set, const Image *scan,
                      std::vector<std::string> &remarks) {
  const std::vector<Roi> rois = read_rois(set, scan);
  Faults faults;
  std::vector<Segment> segments;
  std::vector<hb_contour> contours;
  bool is_any_elsewhere = false;
  for (const Roi &roi : rois) {
    if (roi.open_count > 0) {
      faults.add("points and open contours enclose nothing, and are left out", roi.segment);
    }
    if (!roi.outlines.empty() && !roi.is_on_scan) {
      is_any_elsewhere = true;
      faults.add("left out, as drawn in another frame of reference than the scan's", roi.segment);
    } else if (!roi.outlines.empty()) {
      for (const Outline &outline : roi.outlines) {
        contours.push_back({outline.points.data(), static_cast<int64_t>(outline.points.size() / 3),
                            static_cast<int>(segments.size()), outline.thickness});
      }
      segments.push_back(roi.segment);
    }
  }
  if (contours.empty()) {
    throw std::runtime_error(is_any_elsewhere ? other_frame
                                              : "is an RTSTRUCT with no closed contour");
  }

  std::vector<hb_region> regions;
  Image image = draw_segments(
      context, segments, scan, series_of(set),
      [&](hb_context *library, auto... rest) {
        return hb_fill_contours(library, contours.data(), static_cast<int64_t>(contours.size()),
                                rest...);
      },
      regions);
  for (size_t number = 0; number < regions.size(); ++number) {
    const hb_region &region = regions[number];
    if (region.is_warped || region.is_cut || region.voxels == 0) {
      faults.add(region.is_warped ? "left empty, for contours that lie in no parallel planes"
                 : region.is_cut  ? "cut off where the scan ends"
                                  : "too small to hold a voxel's centre",
                 segments[number]);
    }
  }
  if (std::all_of(regions.begin(), regions.end(),
                  [](const hb_region &region) { return region.voxels == 0; })) {
    throw std::runtime_error(regions[0].is_warped ? "has contours that lie in no parallel planes"
                             : regions[0].is_cut  ? "has no contour within the scan"
                                                  : "has no contour that holds a voxel's centre");
  }
  faults.tell(remarks);
  if (image.layers > 1) {
    list_largest_first(image.segments, regions);
  }
  return image;
}

} // namespace io
