// Where a grid's points lie in space, and how far they keep from the voxels.
#include "math/elementary.h"
#include "surface/state.h"

// The largest coordinate, in magnitude, that a point can have.
static double largest_coordinate(const hb_affine *to_point, const int64_t size[3]) {
  double largest = 0;
  for (int corner = 0; corner < 8; ++corner) {
    double index[3];
    double point[3];
    for (int axis = 0; axis < 3; ++axis) {
      index[axis] = (double)(size[axis] * (corner >> axis & 1)) - 0.5;
    }
    hb_affine_point(to_point, index, point);
    largest = fmax(fmax(largest, fabs(point[0])), fmax(fabs(point[1]), fabs(point[2])));
  }
  return largest;
}

// On an oblique grid, rounding takes points off their edges. Two triangles can come as near as the
// square of the margin, so that has to be more than the rounding, in voxels.
static double oblique_margin(const hb_affine *to_index, double float_step) {
  double rounding = 0;
  int terms = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double *row = to_index->linear[axis];
    rounding = fmax(rounding, float_step / 2 * (fabs(row[0]) + fabs(row[1]) + fabs(row[2])));
    terms += (row[0] != 0) + (row[1] != 0) + (row[2] != 0);
  }
  return terms > 3 ? 2 * sqrt(rounding) : 0;
}

hb_status hb_place_field(hb_context *context, const hb_grid *grid, hb_iso_field *field) {
  field->to_point = hb_affine_of(grid);
  const double largest = largest_coordinate(&field->to_point, grid->size);
  if (largest > FLT_MAX) {
    return HB_FAIL(context, HB_ERROR_DATA, "the volume reaches %g mm, beyond a float32 point",
                   largest);
  }
  const double float_step = fmax(ldexp(FLT_EPSILON, ilogb(largest)), FLT_TRUE_MIN);
  const hb_affine to_index = hb_affine_inverse(&field->to_point);
  const double finest = fmin(fmin(grid->spacing[0], grid->spacing[1]), grid->spacing[2]);
  bool resolved = true;
  for (int axis = 0; axis < 3; ++axis) {
    double edge = 0;
    for (int row = 0; row < 3; ++row) {
      edge = hb_hypot(edge, field->to_point.linear[row][axis], 0);
      field->to_normal.rows[row][axis] = (float)(to_index.linear[axis][row] * finest);
    }
    const double margin = fmax(1e-3, 4 * float_step / edge);
    resolved &= margin <= 0.5;
    field->margin[axis] = fmin(fmax(margin, oblique_margin(&to_index, float_step)), 0.5);
    field->size[axis] = grid->size[axis];
    field->stride[axis] = axis == 0 ? 1 : field->stride[axis - 1] * grid->size[axis - 1];
  }
  if (!resolved) {
    hb_warn(context,
            "the voxels are too small for float32 points %g mm from the origin: "
            "the surface may have zero-area triangles",
            largest);
  }
  return HB_OK;
}
