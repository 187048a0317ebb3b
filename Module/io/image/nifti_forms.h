// A NIfTI file states its place twice, as a qform and as an sform. ITK prefers one and nibabel the
// other, so an output must keep both to lie on its input in either.
#pragma once

#include "images.h"

namespace io {

// The cosine between two axes above which a grid is sheared, and not just rounded.
inline constexpr double shear_tolerance = 0.01;

// As in the header: RAS, in the unit that `units` names.
struct NiftiForms {
  int qform_code = 0;
  int sform_code = 0;
  int units = 0;
  double pixdim[4]{1, 1, 1, 1}; // the qform's handedness, and the spacing
  double quaternion[3]{};
  double offset[3]{};
  double rows[3][4]{};
  hb_grid grid{}; // that they give
};

// The grid that ITK 5.4 and 3D Slicer give a file. Refuses an sform that is needed and sheared.
hb_grid grid_of(const NiftiForms &forms, const int64_t size[3], int dimension,
                std::vector<std::string> &remarks);

// The forms of an image on `grid`: those of `input`, which may be null, if the grid has its axes.
// Refuses a shear that would then move voxels.
NiftiForms forms_on(const hb_grid &grid, const NiftiForms *input);

// The greatest cosine between two axes.
double shear_of(const hb_grid &grid);

} // namespace io
