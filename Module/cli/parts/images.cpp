// The formats of images that few scans come in.
#include "io/image/rare_formats.h"
#include "io/parts.h"

namespace io {

PART_ENTRY(open_rare_image);

} // namespace io
