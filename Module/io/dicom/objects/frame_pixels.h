// The stored pixels of a SEG's frames.
#pragma once

#include "io/dicom/dicom_stream.h"
#include "io/image/images.h"

namespace io {

struct FramePixels {
  int64_t columns = 0;
  int64_t rows = 0;
  int64_t count = 0;      // in all frames
  int bits = 0;           // 1, 8 or 16
  int64_t frame_bits = 0; // from the start of one frame to that of the next
  std::shared_ptr<void> storage;
};

// `content` is the stream's, up to its pixels.
FramePixels read_frame_pixels(itk::HauberkContext &context, DicomStream &stream,
                              const DicomContent &content, int64_t frames);

} // namespace io
