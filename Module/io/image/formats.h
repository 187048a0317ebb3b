// The formats of image files, but for DICOM.
#pragma once

#include "image_file.h"

namespace io {

// Refuses a file of none of them, or one that is shorter than its header says.
ImageFile open_image(const Opening &opening);

// These go by the extension, for a folder's files.
bool names_a_picture(const std::string &path);
bool names_a_volume(const std::string &path);

} // namespace io
