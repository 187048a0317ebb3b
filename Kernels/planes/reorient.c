#include "hauberk/reorient.h"

#include "math/geometry.h"
#include "runtime/pixel.h"

#include <string.h>

// In voxels. Files round their positions and directions.
static const double slack = 0.05;

hb_grid hb_grid_turned_like(const hb_grid *grid, const hb_grid *like) {
  static const int orders[6][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2},
                                   {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
  double cosines[3][3] = {{0}}; // between an axis of `like` and one of `grid`
  for (int pair = 0; pair < 9; ++pair) {
    for (int row = 0; row < 3; ++row) {
      cosines[pair / 3][pair % 3] +=
          like->direction[3 * row + pair / 3] * grid->direction[3 * row + pair % 3];
    }
  }
  const int *order = orders[0];
  double best = 0;
  for (int number = 0; number < 6; ++number) {
    const int *tried = orders[number];
    const double fit =
        fabs(cosines[0][tried[0]]) + fabs(cosines[1][tried[1]]) + fabs(cosines[2][tried[2]]);
    if (fit > best) {
      best = fit;
      order = tried;
    }
  }
  hb_grid turned;
  double corner[3];
  for (int axis = 0; axis < 3; ++axis) {
    const int own = order[axis];
    const bool is_reversed = cosines[axis][own] < 0;
    turned.size[axis] = grid->size[own];
    turned.spacing[axis] = grid->spacing[own];
    corner[own] = is_reversed ? (double)(grid->size[own] - 1) : 0;
    for (int row = 0; row < 3; ++row) {
      turned.direction[3 * row + axis] = (is_reversed ? -1 : 1) * grid->direction[3 * row + own];
    }
  }
  hb_grid_to_point(grid, corner, turned.origin);
  return turned;
}

// The map between two grids' indices, in whole numbers. False if it does not just shift, swap and
// reverse them.
static bool find_lattice_map(const hb_grid *from, const hb_grid *to, hb_affine *whole) {
  const hb_affine map = hb_affine_between(from, to);
  for (int row = 0; row < 3; ++row) {
    whole->offset[row] = round(map.offset[row]);
    double miss = fabs(whole->offset[row] - map.offset[row]);
    double steps = 0;
    for (int axis = 0; axis < 3; ++axis) {
      whole->linear[row][axis] = round(map.linear[row][axis]);
      steps += fabs(whole->linear[row][axis]);
      miss +=
          fabs(whole->linear[row][axis] - map.linear[row][axis]) * (double)(from->size[axis] - 1);
    }
    if (steps != 1 || !(miss <= slack) || fabs(whole->offset[row]) > INT32_MAX) {
      return false;
    }
  }
  return true;
}

static bool holds(const hb_grid *grid, const double index[3]) {
  return index[0] >= 0 && index[0] < (double)grid->size[0] && index[1] >= 0 &&
         index[1] < (double)grid->size[1] && index[2] >= 0 && index[2] < (double)grid->size[2];
}

bool hb_grid_is_within(const hb_grid *part, const hb_grid *whole) {
  hb_affine map;
  if (!find_lattice_map(part, whole, &map)) {
    return false;
  }
  const double last[3] = {(double)(part->size[0] - 1), (double)(part->size[1] - 1),
                          (double)(part->size[2] - 1)};
  double far_corner[3];
  hb_affine_point(&map, last, far_corner);
  return holds(whole, map.offset) && holds(whole, far_corner);
}

static double offset_in(const hb_grid *grid, const double index[3]) {
  return index[0] + (double)grid->size[0] * (index[1] + (double)grid->size[1] * index[2]);
}

// `start` is the index in `from` of the row's first voxel, and `step` leads to the next.
static void copy_row(const hb_volume *from, const double start[3], const double step[3],
                     size_t bytes, int64_t length, char *row) {
  int64_t begin = 0;
  int64_t end = length;
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t at = (int64_t)start[axis];
    const int64_t size = from->grid.size[axis];
    if (step[axis] != 0) {
      begin = HB_MAX(begin, step[axis] > 0 ? -at : at - size + 1);
      end = HB_MIN(end, step[axis] > 0 ? size - at : at + 1);
    } else if (at < 0 || at >= size) {
      end = 0;
    }
  }
  memset(row, 0, (size_t)length * bytes);
  const int64_t first = (int64_t)offset_in(&from->grid, start);
  const int64_t stride = (int64_t)offset_in(&from->grid, step);
  const int64_t run = stride == 1 ? end - begin : 1;
  for (int64_t at = begin; at < end; at += run) {
    memcpy(row + (size_t)at * bytes,
           (const char *)from->data + (size_t)(first + at * stride) * bytes, (size_t)run * bytes);
  }
}

static hb_status reorient(hb_context *context, const hb_volume *from, int values,
                          const hb_volume *to) {
  HB_TRY(hb_volume_check(context, from, "the image"));
  HB_TRY(hb_volume_check(context, to, "the copy"));
  if (values < 1 || from->pixel != to->pixel || from->memory != HB_MEMORY_HOST ||
      to->memory != HB_MEMORY_HOST) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT,
                   "the image and its copy must be of one type, in host memory");
  }
  hb_affine map;
  if (!find_lattice_map(&to->grid, &from->grid, &map)) {
    return HB_FAIL(context, HB_ERROR_DATA, "the copy's voxels lie between those of the image");
  }
  const size_t bytes = hb_pixel_size(from->pixel) * (size_t)values;
  const int64_t *size = to->grid.size;
  const double step[3] = {map.linear[0][0], map.linear[1][0], map.linear[2][0]};
  char *row = to->data;
  for (int64_t z = 0; z < size[2]; ++z) {
    for (int64_t y = 0; y < size[1]; ++y, row += (size_t)size[0] * bytes) {
      double start[3];
      hb_affine_point(&map, (const double[3]){0, (double)y, (double)z}, start);
      copy_row(from, start, step, bytes, size[0], row);
    }
  }
  return HB_OK;
}

hb_status hb_reorient(hb_context *context, const hb_volume *from, int values, const hb_volume *to) {
  return HB_CALL(context, reorient(context, from, values, to));
}
