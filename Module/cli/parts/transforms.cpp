// Transforms in HDF5.
#include "io/image/write_transform.h"
#include "io/parts.h"

namespace io {

PART_ENTRY(write_transform);

} // namespace io
