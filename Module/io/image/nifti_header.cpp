#include "nifti_header.h"

#include "image_io.h"
#include "stored_voxels.h"

#include <cmath>
#include <cstddef>
#include <cstring>

namespace io {
namespace {

static_assert(offsetof(NiftiHeader, unused_end) + 32 == nifti2_header_bytes);

NiftiHeader first_version(const std::string &start, bool swapped) {
  nifti_1_header header;
  std::memcpy(&header, start.data(), sizeof header);
  if (swapped) {
    swap_nifti_header(&header, 1);
  }
  return widened(header);
}

NiftiHeader second_version(const std::string &start, bool swapped) {
  NiftiHeader header{};
  std::memcpy(&header, start.data(), nifti2_header_bytes);
  if (swapped) { // each run of numbers of one width
    const auto swap = [&](int width, size_t from, size_t to) {
      nifti_swap_Nbytes((to - from) / width, width, reinterpret_cast<char *>(&header) + from);
    };
    swap(2, offsetof(NiftiHeader, datatype), offsetof(NiftiHeader, dim));
    swap(8, offsetof(NiftiHeader, dim), offsetof(NiftiHeader, unused_text));
    swap(4, offsetof(NiftiHeader, qform_code), offsetof(NiftiHeader, quatern));
    swap(8, offsetof(NiftiHeader, quatern), offsetof(NiftiHeader, slice_code));
    swap(4, offsetof(NiftiHeader, slice_code), offsetof(NiftiHeader, unused_end));
  }
  return header;
}

} // namespace

NiftiHeader widened(const nifti_1_header &header) {
  NiftiHeader wide{};
  wide.sizeof_hdr = nifti2_header_bytes;
  wide.datatype = header.datatype;
  wide.bitpix = header.bitpix;
  std::copy_n(header.dim, 8, wide.dim);
  std::copy_n(header.pixdim, 8, wide.pixdim);
  wide.vox_offset =
      std::fabs(header.vox_offset) < 0x1p62F ? static_cast<int64_t>(header.vox_offset) : 0;
  wide.xyzt_units = static_cast<uint8_t>(header.xyzt_units);
  if (NIFTI_VERSION(header) != 1) {
    return wide;
  }
  std::memcpy(wide.magic, "n+2\0\r\n\032\n", 8);
  wide.intent_code = header.intent_code;
  wide.intent_p[0] = header.intent_p1;
  wide.scl_slope = header.scl_slope;
  wide.scl_inter = header.scl_inter;
  wide.qform_code = header.qform_code;
  wide.sform_code = header.sform_code;
  std::copy_n(std::array{header.quatern_b, header.quatern_c, header.quatern_d}.data(), 3,
              wide.quatern);
  std::copy_n(std::array{header.qoffset_x, header.qoffset_y, header.qoffset_z}.data(), 3,
              wide.qoffset);
  std::copy_n(header.srow_x, 4, wide.srow[0]);
  std::copy_n(header.srow_y, 4, wide.srow[1]);
  std::copy_n(header.srow_z, 4, wide.srow[2]);
  return wide;
}

// A header starts with its size, which also shows its byte order.
NiftiHeader parse_nifti_header(const std::string &start, bool &swapped) {
  int32_t size = 0;
  start.copy(reinterpret_cast<char *>(&size), sizeof size);
  const auto is_size = [&] {
    return size == sizeof(nifti_1_header) || size == nifti2_header_bytes;
  };
  swapped = !is_size();
  nifti_swap_4bytes(swapped ? 1 : 0, &size);
  if (start.size() >= sizeof size && !is_size()) {
    throw Refusal("is no NIfTI file");
  }
  if (start.size() < std::max<size_t>(size, sizeof size)) {
    throw Refusal(short_header);
  }
  NiftiHeader header =
      size == nifti2_header_bytes ? second_version(start, swapped) : first_version(start, swapped);
  header.sizeof_hdr = size;
  bool valid = header.dim[0] >= 1 && header.dim[0] <= 7;
  for (int axis = 1; valid && axis <= header.dim[0]; ++axis) {
    valid = header.dim[axis] >= (axis <= 3 ? 1 : 0) && header.dim[axis] <= INT32_MAX;
  }
  if (!valid) {
    throw Refusal("is damaged: its header gives no valid size");
  }
  if (header.intent_code / 100 == 30) {
    throw Refusal("is a CIFTI file, which holds a table and no image");
  }
  return header;
}

} // namespace io
