// Surfaces and their files, which need VTK's data model.
#include "cli/flags/arguments.h"
#include "io/parts.h"

namespace cli {

PART_ENTRY(surface);

} // namespace cli
