// NIfTI-1, NIfTI-2 and Analyze files. ITK's reader fills a short file with zeros, may do the same
// to NaN, and may take the voxels of a.nii for those of a.nii.gz; and VTK's reorders slices, and
// reads every volume.
#pragma once

#include "image_file.h"

namespace io {

struct NiftiFiles {
  std::string header;
  std::string voxels;
};

// By the extension alone: a .nii, or either of a .hdr and an .img. Each may be gzipped.
std::optional<NiftiFiles> nifti_files(const std::string &path);

ImageFile open_nifti(const Opening &opening, const NiftiFiles &files);

// NIfTI's codes, in the order of hb_pixel.
inline constexpr int nifti_types[] = {2, 256, 512, 4, 768, 8, 1280, 1024, 16, 64};

} // namespace io
