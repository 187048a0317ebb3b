// How a frame's stored numbers become values.
#pragma once

#include "dicom_file.h"
#include "frame_scope.h"

#include <hauberk/slices.h>

namespace io {

hb_encoding encoding_of(const FrameScope &scope, const DicomFile &file);

} // namespace io
