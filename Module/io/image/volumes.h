// From a file's volumes, channels or colours to the one image that is asked for.
#pragma once

#include "image_file.h"

namespace io {

// One phase, the grey of colours that are all grey, or a segmentation from a channel for each
// class. Its spacing is the file's, with 1 mm where that states none.
Image read_volume(const Opening &opening, const ImageFile &file, int phase);

} // namespace io
