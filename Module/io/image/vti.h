// VTK's XML image data, as ParaView and PyVista save it. Its space is taken as LPS, as ITK takes
// that of a .vtk.
#pragma once

#include "image_file.h"

namespace io {

ImageFile open_vti(const Opening &opening);

} // namespace io
