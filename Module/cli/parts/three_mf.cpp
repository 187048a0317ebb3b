// Writing 3MF, with libarchive.
#include "io/mesh/three_mf.h"
#include "io/parts.h"

namespace io {

PART_ENTRY(write_3mf);
PART_ENTRY(mend_sealed_3mf);

} // namespace io
