// The voxels of DICOM files, which ITK decodes and rescales.
#pragma once

#include "dicom_file.h"
#include "io/image/images.h"

namespace io {

// Nothing for a file, or a folder of files, of another format.
std::optional<Image> read_any_dicom(itk::HauberkContext &context, const std::string &path,
                                    const Reading &reading, std::vector<std::string> &remarks);

} // namespace io
