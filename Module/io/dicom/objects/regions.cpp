#include "regions.h"

#include "io/dicom/study.h"
#include "io/image/mask_set.h"

#include <algorithm>

namespace io {

bool shares_frame(const std::string &frame_of_reference, const Image *scan) {
  const std::string own =
      scan != nullptr && scan->study ? text_of(scan->study->header, "FrameOfReferenceUID") : "";
  return own.empty() || frame_of_reference.empty() || own == frame_of_reference;
}

Image draw_segments(itk::HauberkContext &context, std::vector<Segment> segments, const Image *scan,
                    const std::vector<std::string> &series, const Drawing &draw,
                    std::vector<hb_region> &regions) {
  if (segments.size() > HB_MOST_SEGMENTS) {
    throw std::runtime_error("has more than " + std::to_string(HB_MOST_SEGMENTS) + " segments");
  }
  hb_backdrop backdrop{};
  std::vector<double> slices;
  if (scan != nullptr) {
    backdrop.grid = scan->volume.grid;
  }
  if (scan != nullptr && scan->study) {
    for (const DicomStudy::Slice &slice : scan->study->slices) {
      slices.insert(slices.end(), slice.position.begin(), slice.position.end());
      backdrop.is_source = backdrop.is_source ||
                           (!slice.series.empty() &&
                            std::find(series.begin(), series.end(), slice.series) != series.end());
    }
    backdrop.slices = slices.data();
    backdrop.slice_count = static_cast<int64_t>(scan->study->slices.size());
  }
  return lay_segments(context, std::move(segments), regions,
                      [&](hb_context *own, hb_layers *layers) {
                        return draw(own, scan != nullptr ? &backdrop : nullptr, regions.data(),
                                    static_cast<int>(regions.size()), layers);
                      });
}

} // namespace io
