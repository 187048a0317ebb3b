// A displacement field as ITK's transform, in HDF5.
#pragma once

#include <hauberk/hauberk.h>

#include <string>

namespace io {

void write_transform(const std::string &path, const hb_grid &grid, float *vectors);

} // namespace io
