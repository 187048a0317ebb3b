// The numbers that frames store, however they are compressed.
#pragma once

#include "dicom_frames.h"
#include "io/image/images.h"

namespace io {

// Unsigned words or floats, with a plane for each frame. Compressed frames are checked against
// their headers first.
Image read_stored(itk::HauberkContext &context, int threads, const std::string &path,
                  const Shelf &shelf, const std::vector<DicomFrame> &frames, const hb_grid &grid);

} // namespace io
