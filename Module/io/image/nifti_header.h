// The header of a NIfTI or Analyze file. ITK's NIfTI library knows only the first version.
#pragma once

#include "nifti1_io.h"

#include <cstdint>
#include <string>

namespace io {

inline constexpr int nifti2_header_bytes = 540;

// That of NIfTI-2, which can hold either of the others, as it lies in a file.
struct NiftiHeader {
  int32_t sizeof_hdr;
  char magic[8];
  int16_t datatype, bitpix;
  int64_t dim[8];
  double intent_p[3], pixdim[8];
  int64_t vox_offset;
  double scl_slope, scl_inter, unused_numbers[6];
  char unused_text[104];
  int32_t qform_code, sform_code;
  double quatern[3], qoffset[3], srow[3][4];
  int32_t slice_code, xyzt_units, intent_code;
  char unused_end[32];
};

// The fields that are used here. Those that an Analyze header lacks are 0.
NiftiHeader widened(const nifti_1_header &header);

// From a file's first bytes, in either order. `sizeof_hdr` stays the file's. Refuses one that is
// not whole, or that gives no valid size.
NiftiHeader parse_nifti_header(const std::string &start, bool &swapped);

} // namespace io
