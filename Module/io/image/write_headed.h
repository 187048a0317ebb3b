// Writes the formats that are a header of text and then voxels: NRRD and MetaImage. The libraries
// for them deflate on one thread, and do not always report a full disk.
#pragma once

#include "output.h"

namespace io {

// A header that has a file of its own, .nhdr or .mhd, names a .raw, which is never deflated.
void write_nrrd(const std::string &path, const Output &output,
                const std::map<std::string, std::string> &fields);
void write_meta(const std::string &path, const Output &output);

} // namespace io
