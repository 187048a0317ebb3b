#include "regions.h"

#include "io/dicom/study.h"

#include "itkHauberkContext.h"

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
  regions.assign(segments.size(), {});
  for (size_t number = 0; number < segments.size(); ++number) {
    regions[number].value = segments[number].value = segments[number].label;
  }
  hb_layers layers{};
  itk::HauberkCall call(&context);
  call.Check(draw(call.Get(), scan != nullptr ? &backdrop : nullptr, regions.data(),
                  static_cast<int>(regions.size()), &layers));
  Image image;
  image.storage.reset(layers.volume.data,
                      [owner = itk::HauberkContext::Pointer(&context)](void *data) {
                        hb_release(itk::HauberkCall(owner).Get(), data);
                      });
  image.volume = layers.volume;
  image.layers = static_cast<unsigned>(layers.count);
  for (size_t number = 0; number < segments.size(); ++number) {
    segments[number].layer = static_cast<unsigned>(regions[number].layer);
  }
  image.segments = std::move(segments);
  return image;
}

} // namespace io
