#include "objects.h"

#include "classes.h"
#include "elements.h"
#include "io/names.h"
#include "readers.h"

namespace io {
namespace {

bool is_seg(const DicomContent &content) {
  return content.storage_class == binary_seg_class || content.storage_class == label_map_class;
}

} // namespace

std::optional<Image> read_dicom_object(itk::HauberkContext &context, ByteSource bytes,
                                       const Reading &reading, std::vector<std::string> &remarks) {
  DicomStream stream(std::move(bytes));
  if (!stream.is_dicom()) {
    return std::nullopt;
  }
  const DicomContent content = stream.read(false);
  if (!is_seg(content) && content.storage_class != structure_set_class) {
    return std::nullopt;
  }
  if (content.end == DicomContent::End::encoding) {
    throw std::runtime_error("has the transfer syntax " + for_terminal(content.syntax_uid) +
                             ", which cannot be read");
  }
  const bool has_body = is_seg(content) ? content.end == DicomContent::End::pixels
                                        : content.set.FindDataElement(tag("ROIContourSequence"));
  if (content.end == DicomContent::End::damage) {
    throw std::runtime_error("is truncated or damaged");
  }
  if (!has_body) {
    throw std::runtime_error(std::string("is truncated, or was saved without its ") +
                             (is_seg(content) ? "pixels" : "contours"));
  }
  Image image = is_seg(content) ? read_segmentation(context, stream, content, reading.scan, remarks)
                                : read_structures(context, content.set, reading.scan, remarks);
  stream.finish();
  return image;
}

std::optional<std::string> series_of_image(const std::string &path) {
  DicomStream stream(open_bytes(path));
  if (!stream.is_dicom()) {
    return std::nullopt;
  }
  const DicomContent content = stream.read(false);
  return !is_seg(content) && short_of(content.set, "Rows")
             ? std::optional(text_of(content.set, "SeriesInstanceUID"))
             : std::nullopt;
}

} // namespace io
