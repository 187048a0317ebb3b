#include "mask/distance.h"

#include <math.h>
#include <string.h>

#define FAR UINT16_MAX

typedef struct distance_pass {
  const hb_crop *crop;
  const uint8_t *marks;
  bool to_marked;
  const hb_ruler *ruler;
  uint16_t *distances;
  int64_t most_rows; // of a plane, along y or z
  uint16_t *planes;  // one for each worker
  bool *near_rows;   // for each row of those, whether any of it is within reach
} distance_pass;

static uint16_t cost_of(double share) {
  return (uint16_t)fmin(floor(HB_AT_LIMIT * share * share + 0.5), FAR);
}

void hb_ruler_of_ball(const int widths[3], bool mirrored, hb_ruler *ruler) {
  for (int axis = 0; axis < 3; ++axis) {
    const int width = widths[axis];
    HB_ASSERT(width >= 1 && width <= 2 * HB_RULER_REACH);
    ruler->first[axis] = -(width - (mirrored ? 0 : 1)) / 2;
    ruler->count[axis] = width;
    for (int i = 0; i < width; ++i) {
      ruler->costs[axis][i] = cost_of((2.0 * i + 1 - width) / width);
    }
  }
}

void hb_ruler_of_mm(const double steps[3], double limit, double inset, hb_ruler *ruler) {
  for (int axis = 0; axis < 3; ++axis) {
    const int reach = (int)fmin(limit / steps[axis] + inset, HB_RULER_REACH);
    ruler->first[axis] = -reach;
    ruler->count[axis] = 2 * reach + 1;
    for (int i = -reach; i <= reach; ++i) {
      ruler->costs[axis][reach + i] =
          cost_of(fmax(fabs((double)i) - inset, 0) * steps[axis] / limit);
    }
  }
}

HB_SHARED void lower(uint16_t *restrict to, const uint16_t *restrict from, int64_t count,
                     uint16_t cost) {
  const uint16_t room = FAR - cost;
  for (int64_t i = 0; i < count; ++i) {
    const uint16_t through = (uint16_t)(HB_MIN(from[i], room) + cost);
    to[i] = HB_MIN(to[i], through);
  }
}

HB_SHARED bool is_near(const uint16_t *row, int64_t width) {
  uint16_t least = FAR;
  for (int64_t x = 0; x < width; ++x) {
    least = HB_MIN(least, row[x]);
  }
  return least < FAR;
}

// From the rows of a worker's plane to those along `axis` from `first`.
HB_SHARED void spread_rows(const distance_pass *pass, int axis, const uint16_t *plane,
                           const bool *near_rows, uint16_t *first) {
  const hb_crop *crop = pass->crop;
  const int64_t width = crop->size[0];
  for (int64_t row = 0; row < crop->size[axis]; ++row) {
    uint16_t *to = first + row * crop->stride[axis];
    memset(to, 0xFF, (size_t)width * sizeof *to);
    for (int i = 0; i < pass->ruler->count[axis]; ++i) {
      const int64_t from = row + pass->ruler->first[axis] + i;
      if (from >= 0 && from < crop->size[axis] && near_rows[from]) {
        lower(to, plane + from * width, width, pass->ruler->costs[axis][i]);
      }
    }
  }
}

HB_SHARED void within_slices(void *data, int64_t begin, int64_t end, int worker) {
  const distance_pass *pass = data;
  const hb_crop *crop = pass->crop;
  const int64_t width = crop->size[0];
  uint16_t *plane = pass->planes + worker * pass->most_rows * width;
  bool *near_rows = pass->near_rows + worker * pass->most_rows;
  const bool to_marked = pass->to_marked;
  for (int64_t z = begin; z < end; ++z) {
    uint16_t *slice = pass->distances + z * crop->stride[2];
    for (int64_t y = 0; y < crop->size[1]; ++y) {
      const uint8_t *marks = pass->marks + z * crop->stride[2] + y * width;
      for (int64_t x = 0; x < width; ++x) {
        slice[x] = (marks[x] != 0) == to_marked ? 0 : FAR;
      }
      near_rows[y] = is_near(slice, width);
      uint16_t *row = plane + y * width;
      memset(row, 0xFF, (size_t)width * sizeof *row);
      for (int i = 0; near_rows[y] && i < pass->ruler->count[0]; ++i) {
        const int64_t step = pass->ruler->first[0] + i;
        const int64_t from = HB_CLAMP(step, 0, width);
        const int64_t to = HB_CLAMP(-step, 0, width);
        lower(row + to, slice + from, width - from - to, pass->ruler->costs[0][i]);
      }
    }
    spread_rows(pass, 1, plane, near_rows, slice);
  }
}
HB_DEFINE_VECTORISED(within_slices)

HB_SHARED void across_slices(void *data, int64_t begin, int64_t end, int worker) {
  const distance_pass *pass = data;
  const hb_crop *crop = pass->crop;
  const int64_t width = crop->size[0];
  uint16_t *plane = pass->planes + worker * pass->most_rows * width;
  bool *near_rows = pass->near_rows + worker * pass->most_rows;
  for (int64_t y = begin; y < end; ++y) {
    uint16_t *first = pass->distances + y * width;
    for (int64_t z = 0; z < crop->size[2]; ++z) {
      memcpy(plane + z * width, first + z * crop->stride[2], (size_t)width * sizeof *plane);
      near_rows[z] = is_near(plane + z * width, width);
    }
    spread_rows(pass, 2, plane, near_rows, first);
  }
}
HB_DEFINE_VECTORISED(across_slices)

static hb_status measure(hb_context *context, distance_pass *pass) {
  const int64_t *size = pass->crop->size;
  pass->most_rows = HB_MAX(size[1], size[2]);
  const int64_t rows = hb_context_threads(context) * pass->most_rows;
  HB_SCRATCH(context, HB_MEMORY_HOST, pass->planes, rows * size[0]);
  HB_SCRATCH(context, HB_MEMORY_HOST, pass->near_rows, rows);
  hb_stage(context, 0, 0.6);
  HB_TRY(hb_parallel(context, size[2], 1, HB_VECTORISED(context, within_slices), pass));
  hb_stage(context, 0.6, 1);
  return hb_parallel(context, size[1], 4, HB_VECTORISED(context, across_slices), pass);
}

hb_status hb_measure_distances(hb_context *context, const hb_crop *crop, const uint8_t *marks,
                               bool to_marked, const hb_ruler *ruler, uint16_t *distances) {
  distance_pass pass = {.crop = crop, .marks = marks, .to_marked = to_marked, .ruler = ruler};
  pass.distances = distances;
  return HB_CALL(context, measure(context, &pass));
}

void hb_mark_near(const hb_crop *crop, const uint16_t *distances, uint8_t *marks) {
  const int64_t voxels = crop->voxels;
  for (int64_t i = 0; i < voxels; ++i) {
    marks[i] = distances[i] <= HB_AT_LIMIT;
  }
}
