// The DICOM objects that hold segments: SEG and RTSTRUCT.
#pragma once

#include "io/byte_source.h"
#include "io/image/images.h"

namespace io {

// Nothing if the file is of any other kind. Only the start of such a file is read.
std::optional<Image> read_dicom_object(itk::HauberkContext &context, ByteSource bytes,
                                       const Reading &reading, std::vector<std::string> &remarks);

// The UID of a DICOM image's series, which may be empty. Nothing for a SEG, or a file of other
// kind.
std::optional<std::string> series_of_image(const std::string &path);

} // namespace io
