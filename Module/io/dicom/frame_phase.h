// What tells a frame's phase from another.
#pragma once

#include "dicom_file.h"
#include "frame_scope.h"

#include <hauberk/slices.h>

#include <array>

namespace io {

// The marks and the clock that are text, which are ranked once all are known.
using PhaseWords = std::array<std::string, 4>;

// Fills in the slice's number, marks and clocks, and whether it is aside.
PhaseWords read_phase(const FrameScope &scope, const DicomFile &file, hb_slice &slice);

void rank_words(const std::vector<PhaseWords> &words, const std::vector<hb_slice *> &slices);

} // namespace io
