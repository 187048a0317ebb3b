// The subcommands that carry meshes and points, or draw pictures.
#include "cli/flags/arguments.h"
#include "io/parts.h"

namespace cli {

PART_ENTRY(deform);
PART_ENTRY(run);
PART_ENTRY(views);
PART_ENTRY(flock);
PART_ENTRY(neighbours);

} // namespace cli
