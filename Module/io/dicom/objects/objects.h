// The DICOM objects that hold segments: SEG and RTSTRUCT.
#pragma once

#include "io/byte_source.h"
#include "io/image/images.h"

namespace io {

// Nothing if the file is of any other kind. Only the start of such a file is read.
std::optional<Image> read_dicom_object(itk::HauberkContext &context, ByteSource bytes,
                                       const Reading &reading, std::vector<std::string> &remarks);

// Whether a file is DICOM with pixels, and no SEG.
bool is_dicom_image(const std::string &path);

} // namespace io
