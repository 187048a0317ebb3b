// The formats that ITK's and VTK's readers serve.
#pragma once

#include "image_file.h"

namespace io {

// Refuses a file of no known format.
ImageFile open_rare_image(const Opening &opening);

} // namespace io
