// Frames in RLE, JPEG, JPEG-LS and JPEG 2000.
#pragma once

#include "dicom_file.h"

namespace io {

struct PackedFrame {
  std::string bytes;
  int sample_bytes = 0; // once decoded
};

// Every frame of a compressed file. Refuses those that cannot hold what its header says.
std::vector<PackedFrame> packed_frames(const DicomFile &file, DicomStream &stream);

// Gives false for a damaged one.
bool decode(const DicomFile &file, const PackedFrame &frame, char *into);

} // namespace io
