// NRRD files, through NrrdIO itself. ITK's reader drops their units, reads some spaces as LPS that
// are not, and refuses an axis of time.
#pragma once

#include "image_file.h"

namespace io {

ImageFile open_nrrd(const Opening &opening);

// The other files in which a header says that its voxels are.
std::vector<std::string> nrrd_data_files(const std::string &path);

} // namespace io
