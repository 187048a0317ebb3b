// Each frame's place, scale and time, wherever its file states them.
#pragma once

#include "dicom_file.h"

#include <hauberk/slices.h>

namespace io {

struct DicomFrame {
  const DicomFile *file = nullptr;
  int index = 0; // in its file
  std::string name;
  hb_slice slice{}; // but for its name
  hb_encoding encoding{};

  // What is not stated is a guess: the patient's axes and origin, and 1 mm.
  bool has_position = false;
  bool has_orientation = false;
  bool has_spacing = false; // within the slice
  bool has_step = true;     // from the file's other frames
};

// The frames of sound images of one series.
std::vector<DicomFrame> frames_of(const std::vector<const DicomFile *> &files);

} // namespace io
