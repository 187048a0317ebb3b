// The contours are cast along their normal onto each slice of the grid that the slab touches. There
// the edges' crossings with each row are sorted, and what lies between two and in the slab is
// filled.
#include "planes/scanline.h"

#include "math/geometry.h"

#include <stdlib.h>
#include <string.h>

// In voxels. A centre on an edge belongs to the side of the higher indices, whatever the rounding,
// so that a polygon keeps its area.
static const double edge_bias = 1e-4;

typedef struct casting {
  hb_affine to_index;
  double ray[3];   // the normal, in indices
  double slope[3]; // the change of depth with each index
  double depth;    // of the first voxel
  int along;       // the axes: of a row,
  int down;        // from row to row,
  int across;      // and from slice to slice
} casting;

static casting casting_of(const hb_grid *grid, const double normal[3]) {
  const hb_affine map = hb_affine_of(grid);
  casting cast = {.to_index = hb_affine_inverse(&map),
                  .depth = hb_dot_d(map.offset, normal) + hb_depth_bias(grid)};
  hb_affine_vector(&cast.to_index, normal, cast.ray);
  for (int axis = 0; axis < 3; ++axis) {
    for (int row = 0; row < 3; ++row) {
      cast.slope[axis] += map.linear[row][axis] * normal[row];
    }
    if (cast.ray[axis] * cast.slope[axis] > cast.ray[cast.across] * cast.slope[cast.across]) {
      cast.across = axis;
    }
  }
  cast.along = cast.across == 0 ? 1 : 0;
  cast.down = 3 - cast.along - cast.across;
  return cast;
}

// The first whole number from `value` on, within 0 to `most`.
static int64_t next_whole(double value, int64_t most) {
  return (int64_t)HB_CLAMP(ceil(value), 0, (double)most);
}

static void cast_point(const casting *cast, const double point[3], int64_t slice, double place[2]) {
  double index[3];
  hb_affine_point(&cast->to_index, point, index);
  hb_add_scaled_d(index, cast->ray,
                  ((double)slice - index[cast->across]) / cast->ray[cast->across]);
  place[0] = index[cast->along] - edge_bias;
  place[1] = index[cast->down] - edge_bias;
}

// A crossing is a row times one more than its length, plus the first column beyond the edge.
static hb_status cross_rows(hb_context *context, hb_scanline *work, const casting *cast,
                            const hb_contour *contour, int64_t slice) {
  const int64_t length = work->grid.size[cast->along];
  const int64_t rows = work->grid.size[cast->down];
  double ends[2][2];
  cast_point(cast, contour->points + 3 * (contour->point_count - 1), slice, ends[1]);
  for (int64_t point = 0; point < contour->point_count; ++point) {
    cast_point(cast, contour->points + 3 * point, slice, ends[point & 1]);

    // In one order, so that both sides of a keyhole's channel cancel exactly.
    const double *top = ends[ends[1][1] < ends[0][1]];
    const double *bottom = ends[ends[1][1] >= ends[0][1]];
    const int64_t end = next_whole(bottom[1], rows);
    for (int64_t row = next_whole(top[1], rows); row < end; ++row) {
      const double share = ((double)row - top[1]) / (bottom[1] - top[1]);
      HB_TRY(hb_grow_list(context, (void **)&work->crossings, sizeof(int64_t), work->crossing_count,
                          &work->crossing_room));
      work->crossings[work->crossing_count++] =
          row * (length + 1) + next_whole(top[0] + share * (bottom[0] - top[0]), length);
    }
  }
  return HB_OK;
}

static int rising(const void *one, const void *other) {
  const int64_t a = *(const int64_t *)one;
  const int64_t b = *(const int64_t *)other;
  return (a > b) - (a < b);
}

static hb_status fill_rows(hb_context *context, hb_scanline *work, const casting *cast,
                           const hb_plane_slab *slab, int64_t slice) {
  const int64_t *size = work->grid.size;
  const int64_t strides[3] = {1, size[0], size[0] * size[1]};
  const int64_t length = size[cast->along];
  const double slope = cast->slope[cast->along];
  qsort(work->crossings, (size_t)work->crossing_count, sizeof(int64_t), rising);
  for (int64_t at = 0; at + 1 < work->crossing_count; at += 2) {
    const int64_t row = work->crossings[at] / (length + 1);
    int64_t begin = work->crossings[at] % (length + 1);
    int64_t end = work->crossings[at + 1] % (length + 1);
    const double depth = cast->depth + cast->slope[cast->across] * (double)slice +
                         cast->slope[cast->down] * (double)row;
    if (slope != 0) {
      const int64_t low = next_whole((slab->low - depth) / slope, length);
      const int64_t high = next_whole((slab->high - depth) / slope, length);
      begin = HB_MAX(begin, HB_MIN(low, high));
      end = HB_MIN(end, HB_MAX(low, high));
    } else if (depth < slab->low || depth >= slab->high) {
      continue;
    }
    if (begin < end) {
      const int64_t start =
          begin * strides[cast->along] + row * strides[cast->down] + slice * strides[cast->across];
      HB_TRY(hb_add_stroke(context, &work->strokes,
                           (hb_stroke){start, strides[cast->along], (int32_t)(end - begin),
                                       work->contours[slab->first->number].region}));
    }
  }
  return HB_OK;
}

// Of an earlier contour, which then has the same depth.
static bool is_copy(const hb_contour *contours, const hb_plane_slab *slab, const hb_drawing *one) {
  const hb_contour *own = &contours[one->number];
  for (const hb_drawing *other = one; other > slab->first && other[-1].depth == one->depth;) {
    const hb_contour *earlier = &contours[(--other)->number];
    if (earlier->point_count == own->point_count &&
        memcmp(earlier->points, own->points, 3 * (size_t)own->point_count * sizeof(double)) == 0) {
      return true;
    }
  }
  return false;
}

hb_status hb_fill_slab(hb_context *context, hb_scanline *work, const double normal[3],
                       const hb_plane_slab *slab, bool *is_cut) {
  const casting cast = casting_of(&work->grid, normal);
  const int64_t *size = work->grid.size;
  double least = INFINITY;
  double most = -INFINITY;
  for (const hb_drawing *drawing = slab->first; drawing < slab->end; ++drawing) {
    const hb_contour *contour = &work->contours[drawing->number];
    for (int64_t point = 0; point < contour->point_count; ++point) {
      double index[3];
      hb_affine_point(&cast.to_index, contour->points + 3 * point, index);
      for (int axis = 0; axis < 3; ++axis) {
        *is_cut = *is_cut || index[axis] < -1 || index[axis] > (double)size[axis];
      }
      const double depth = cast.depth + hb_dot_d(cast.slope, index);
      for (int side = 0; side < 2; ++side) {
        const double slice =
            index[cast.across] + cast.ray[cast.across] * ((side ? slab->high : slab->low) - depth);
        least = HB_MIN(least, slice);
        most = HB_MAX(most, slice);
      }
    }
  }
  const int64_t end = next_whole(most + edge_bias, size[cast.across]);
  for (int64_t slice = next_whole(least - edge_bias, size[cast.across]); slice < end; ++slice) {
    work->crossing_count = 0;
    for (const hb_drawing *drawing = slab->first; drawing < slab->end; ++drawing) {
      if (!is_copy(work->contours, slab, drawing)) {
        HB_TRY(cross_rows(context, work, &cast, &work->contours[drawing->number], slice));
      }
    }
    if (work->crossing_count > 0) {
      HB_TRY(fill_rows(context, work, &cast, slab, slice));
    }
  }
  return HB_OK;
}
