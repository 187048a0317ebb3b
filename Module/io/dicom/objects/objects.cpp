#include "objects.h"

namespace io {

std::optional<Image> read_dicom_object(itk::HauberkContext &, const std::string &, const Reading &,
                                       std::vector<std::string> &) {
  return std::nullopt;
}

} // namespace io
