// Averages a CT over patches.
#include "mask/kind.h"
#include "materials/bone.h"
#include "math/elementary.h"
#include "runtime/parallel.h"
#include "runtime/pixel.h"

#include <math.h>
#include <string.h>

static const double patch_mm = 3;

// On average, the bone that a window has clipped was this much brighter than its ceiling.
static const float clipped_hu = 250;

typedef struct averaging {
  const hb_volume *scan;
  const uint8_t *patient;
  const hb_patches *patches;
  float *sums; // a row of the scan for each worker
} averaging;

HB_SHARED void add_row(const hb_volume *scan, int64_t row, float ceiling, float *sums) {
  const int64_t width = scan->grid.size[0];
  switch (scan->pixel) {
#define ADD(tag, type)                                                                             \
  case tag:                                                                                        \
    for (int64_t x = 0; x < width; ++x) {                                                          \
      const float value = (float)((const type *)scan->data)[row * width + x];                      \
      sums[x] += value + (value == ceiling ? clipped_hu : 0);                                      \
    }                                                                                              \
    break;
    HB_EACH_PIXEL(ADD)
#undef ADD
  }
}

// `y` and `z` are the first voxels of a row of patches.
HB_SHARED void average_row(const averaging *work, int64_t y, int64_t z, float *sums,
                           int16_t *values) {
  const int64_t *size = work->scan->grid.size;
  const int64_t *side = work->patches->side;
  const int64_t height = HB_MIN(side[1], size[1] - y);
  const int64_t depth = HB_MIN(side[2], size[2] - z);
  memset(sums, 0, (size_t)size[0] * sizeof *sums);
  for (int64_t slice = z; slice < z + depth; ++slice) {
    for (int64_t row = y; row < y + height; ++row) {
      add_row(work->scan, slice * size[1] + row, (float)work->patches->edits.ceiling, sums);
    }
  }
  const int64_t middle = ((z + depth / 2) * size[1] + y + height / 2) * size[0];
  for (int64_t x = 0; x < size[0]; x += side[0], ++values) {
    const int64_t width = HB_MIN(side[0], size[0] - x);
    *values = HB_OUTSIDE_PATIENT;
    if (work->patient == NULL || work->patient[middle + x + width / 2] != 0) {
      float sum = 0;
      for (int64_t i = x; i < x + width; ++i) {
        sum += sums[i];
      }
      const float mean = sum / (float)(width * height * depth);
      if (work->patient != NULL || mean > (float)HB_AIRY_HU) {
        *values = (int16_t)(mean > -1000 ? HB_MIN(mean, 10000) : -1000);
      }
    }
  }
}

HB_SHARED void average_slices(void *data, int64_t begin, int64_t end, int worker) {
  const averaging *work = data;
  const hb_patches *patches = work->patches;
  const int64_t area = patches->stride[2];
  for (int64_t z = begin; z < end; ++z) {
    int16_t *values = patches->values + z * area;
    uint8_t *roles = patches->roles + z * area;
    for (int64_t i = 0; i < area; ++i) {
      values[i] = HB_OUTSIDE_SCAN;
    }
    for (int64_t y = 1; z > 0 && z + 1 < patches->size[2] && y + 1 < patches->size[1]; ++y) {
      average_row(work, (y - 1) * patches->side[1], (z - 1) * patches->side[2],
                  work->sums + worker * work->scan->grid.size[0],
                  values + y * patches->stride[1] + 1);
    }
    for (int64_t i = 0; i < area; ++i) {
      roles[i] = values[i] >= HB_DENSE_HU ? HB_PATCH_UNDECIDED : HB_PATCH_SOFT;
    }
  }
}
HB_DEFINE_VECTORISED(average_slices)

static hb_status list_dense(hb_context *context, int64_t count, hb_patches *patches) {
  const uint8_t *roles = patches->roles;
  int64_t dense = 0;
  for (int64_t i = 0; i < count; ++i) {
    dense += roles[i] == HB_PATCH_UNDECIDED;
  }
  HB_SCRATCH(context, HB_MEMORY_HOST, patches->dense, dense);
  for (int64_t next = 0; patches->dense_count < dense; ++next) {
    next =
        (const uint8_t *)memchr(roles + next, HB_PATCH_UNDECIDED, (size_t)(count - next)) - roles;
    patches->dense[patches->dense_count++] = next;
  }
  return HB_OK;
}

static void list_neighbours(hb_patches *patches) {
  int faces = 0;
  int others = 6;
  for (int place = 0; place < 27; ++place) {
    const int step[3] = {place % 3 - 1, place / 3 % 3 - 1, place / 9 - 1};
    const int axes = (step[0] != 0) + (step[1] != 0) + (step[2] != 0);
    if (axes > 0) {
      const int neighbour = axes == 1 ? faces++ : others++;
      for (int axis = 0; axis < 3; ++axis) {
        patches->offsets[neighbour] += step[axis] * patches->stride[axis];
        patches->offsets_mm[neighbour] =
            hb_hypot(patches->offsets_mm[neighbour], step[axis] * patches->side_mm[axis], 0);
      }
    }
  }
}

hb_status hb_make_patches(hb_context *context, const hb_volume *scan, const uint8_t *patient,
                          hb_patches *patches) {
  const hb_grid *grid = &scan->grid;
  *patches = (hb_patches){.edits = hb_find_edits(scan)};
  int64_t count = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const double nearest = round(patch_mm / grid->spacing[axis] - 1e-3); // 2 mm stays as it is
    patches->side[axis] = (int64_t)HB_CLAMP(nearest, 1, (double)grid->size[axis]);
    patches->side_mm[axis] = (double)patches->side[axis] * grid->spacing[axis];
    patches->size[axis] = hb_divide_up(grid->size[axis], patches->side[axis]) + 2;
    patches->stride[axis] = count;
    count *= patches->size[axis];
  }
  list_neighbours(patches);
  HB_SCRATCH(context, HB_MEMORY_HOST, patches->values, count);
  HB_SCRATCH(context, HB_MEMORY_HOST, patches->roles, count);
  averaging work = {scan, patient, patches, NULL};
  HB_SCRATCH(context, HB_MEMORY_HOST, work.sums, hb_context_threads(context) * grid->size[0]);
  HB_TRY(hb_parallel(context, patches->size[2], 1, HB_VECTORISED(context, average_slices), &work));
  return list_dense(context, count, patches);
}
