// Reading zips, with libarchive.
#include "io/archive.h"
#include "io/parts.h"

namespace io {

PART_ENTRY(for_each_entry);
PART_ENTRY(describe_archive);

} // namespace io
