// DICOM as scanners and discs have it: a folder, a zip, a DICOMDIR, a file of many frames, or one
// slice that stands for its series.
#pragma once

#include "io/image/images.h"

namespace io {

// Nothing for a file, or a folder of files, of another format.
std::optional<Image> read_any_dicom(itk::HauberkContext &context, const std::string &path,
                                    const Reading &reading, std::vector<std::string> &remarks);

} // namespace io
