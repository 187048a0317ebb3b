#include "math/geometry.h"

#include "math/elementary.h"
#include "runtime/call.h"

#include <inttypes.h>
#include <math.h>

hb_grid hb_grid_make(int64_t size_x, int64_t size_y, int64_t size_z) {
  return (hb_grid){{size_x, size_y, size_z}, {0, 0, 0}, {1, 1, 1}, {1, 0, 0, 0, 1, 0, 0, 0, 1}};
}

int64_t hb_grid_voxels(const hb_grid *grid) {
  return grid->size[0] * grid->size[1] * grid->size[2];
}

hb_affine hb_affine_of(const hb_grid *grid) {
  hb_affine map;
  for (int row = 0; row < 3; ++row) {
    for (int axis = 0; axis < 3; ++axis) {
      map.linear[row][axis] = grid->direction[3 * row + axis] * grid->spacing[axis];
    }
    map.offset[row] = grid->origin[row];
  }
  return map;
}

static double cofactor(const hb_affine *map, int row, int column) {
  const double *upper = map->linear[(row + 1) % 3];
  const double *lower = map->linear[(row + 2) % 3];
  const int left = (column + 1) % 3;
  const int right = (column + 2) % 3;
  return upper[left] * lower[right] - upper[right] * lower[left];
}

double hb_affine_determinant(const hb_affine *map) {
  return hb_triple_product_d(map->linear[0], map->linear[1], map->linear[2]);
}

double hb_voxel_ml(const hb_grid *grid) {
  const hb_affine map = hb_affine_of(grid);
  return fabs(hb_affine_determinant(&map)) / 1000;
}

hb_affine hb_affine_inverse(const hb_affine *map) {
  const double determinant = hb_affine_determinant(map);
  hb_affine inverse;
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      inverse.linear[i][j] = cofactor(map, j, i) / determinant;
    }
  }
  const double back[3] = {-map->offset[0], -map->offset[1], -map->offset[2]};
  hb_affine_vector(&inverse, back, inverse.offset);
  return inverse;
}

hb_affine hb_affine_between(const hb_grid *from, const hb_grid *to) {
  const hb_affine first = hb_affine_of(from);
  const hb_affine target = hb_affine_of(to);
  const hb_affine second = hb_affine_inverse(&target);
  hb_affine both;
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      both.linear[row][column] = second.linear[row][0] * first.linear[0][column] +
                                 second.linear[row][1] * first.linear[1][column] +
                                 second.linear[row][2] * first.linear[2][column];
    }
  }
  const double apart[3] = {from->origin[0] - to->origin[0], from->origin[1] - to->origin[1],
                           from->origin[2] - to->origin[2]};
  hb_affine_vector(&second, apart, both.offset);
  return both;
}

void hb_grid_to_point(const hb_grid *grid, const double index[3], double point[3]) {
  const hb_affine map = hb_affine_of(grid);
  const double from[3] = {index[0], index[1], index[2]};
  hb_affine_point(&map, from, point);
}

void hb_grid_to_index(const hb_grid *grid, const double point[3], double index[3]) {
  const hb_affine map = hb_affine_of(grid);
  const hb_affine inverse = hb_affine_inverse(&map);
  const double from[3] = {point[0] - grid->origin[0], point[1] - grid->origin[1],
                          point[2] - grid->origin[2]};
  hb_affine_vector(&inverse, from, index);
}

hb_status hb_grid_check(hb_context *context, const hb_grid *grid) {
  if (context == NULL) {
    return HB_ERROR_ARGUMENT;
  }
  if (grid == NULL) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the grid is null");
  }
  const int64_t *size = grid->size;
  // Far beyond any memory, and low enough that no count of bytes overflows.
  const double most_voxels = 0x1p48;
  if (size[0] < 1 || size[1] < 1 || size[2] < 1 ||
      (double)size[0] * (double)size[1] * (double)size[2] > most_voxels) {
    return HB_FAIL(context, HB_ERROR_DATA,
                   "the size %" PRId64 "x%" PRId64 "x%" PRId64 " is empty or impossibly large",
                   size[0], size[1], size[2]);
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (!(grid->spacing[axis] > 0) || !isfinite(grid->spacing[axis])) {
      return HB_FAIL(context, HB_ERROR_DATA, "the spacing along %c is %g, and must be positive",
                     "xyz"[axis], grid->spacing[axis]);
    }
    if (!isfinite(grid->origin[axis])) {
      return HB_FAIL(context, HB_ERROR_DATA, "the origin is not finite");
    }
  }
  const hb_affine map = hb_affine_of(grid);
  const double box = grid->spacing[0] * grid->spacing[1] * grid->spacing[2];
  const double squareness = fabs(hb_affine_determinant(&map)) / box;
  if (!isfinite(squareness) || squareness < 1e-6) {
    return HB_FAIL(context, HB_ERROR_DATA, "the direction matrix is singular or not finite");
  }
  return HB_OK;
}

void hb_grid_steps(const hb_grid *grid, double steps[3]) {
  for (int axis = 0; axis < 3; ++axis) {
    const double *column = grid->direction + axis;
    steps[axis] = grid->spacing[axis] * hb_hypot(column[0], column[3], column[6]);
  }
}
