// NRRD files, through NrrdIO itself. ITK's reader drops their units, reads some spaces as LPS that
// are not, and refuses an axis of time; and its writer cannot leave a spacing out.
#pragma once

#include "image_file.h"

namespace io {

ImageFile open_nrrd(const Opening &opening);

// The other files in which a header says that its voxels are.
std::vector<std::string> nrrd_data_files(const std::string &path);

void write_nrrd(const std::string &path, const Output &output,
                const std::map<std::string, std::string> &fields);

} // namespace io
