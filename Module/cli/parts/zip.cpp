// What needs libarchive.
#include "io/archive.h"
#include "io/mesh/three_mf.h"
#include "io/parts.h"

namespace io {

PART_ENTRY(for_each_entry);
PART_ENTRY(describe_archive);
PART_ENTRY(write_3mf);
PART_ENTRY(mend_sealed_3mf);

} // namespace io
