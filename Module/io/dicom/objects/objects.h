// The DICOM objects that hold segments: SEG and RTSTRUCT.
#pragma once

#include "io/image/images.h"

namespace io {

// Nothing if the file is of any other kind. Only the start of such a file is read.
std::optional<Image> read_dicom_object(itk::HauberkContext &context, const std::string &path,
                                       const Reading &reading, std::vector<std::string> &remarks);

} // namespace io
