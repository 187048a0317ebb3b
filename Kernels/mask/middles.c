// The middles of all that is thinner than a ball.
//
// The core is where the ball fits already. The middle of a wall or rod is a ridge of the depth,
// from which that rises by no more than a half for each mm. A thick part's corners and rough spots
// have ridges too, so one counts only if it leads further from the core than a cube's corner lies.
// The rest is peeled away, but for what joins ridges to each other and to the core, so that necks
// are thickened too.
#include "mask/middles.h"

#include "mask/peel.h"
#include "math/elementary.h"
#include "math/geometry.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A ridge is looked for among the voxels this near, so that a rough surface's nubs are none.
#define WINDOW_VOXELS 3
#define MOST_NEIGHBOURS 343
#define VOXELS_IN_TURN 65536

static const double steepest_ridge = 0.5;

// What a voxel is. One may be the middle of a wall when it is a ridge among those that touch it.
enum { OUTSIDE, CORE, NEAR_CORE, THIN, MAY_BE_MIDDLE, MIDDLE };

typedef struct neighbour {
  int64_t step;
  float rise; // the most that a ridge allows, in roots of the depths
} neighbour;

typedef struct walls {
  hb_crop crop;
  double steps[3];
  double spare;
  uint8_t *kinds;
  uint16_t *distances;
  neighbour window[MOST_NEIGHBOURS]; // those that touch come first
  int touching;
  int neighbours;
} walls;

static void make_window(walls *work, double depth_limit) {
  const double *steps = work->steps;
  const double radius = WINDOW_VOXELS * fmin(fmin(steps[0], steps[1]), steps[2]) * 1.001;
  const hb_box window = {{-WINDOW_VOXELS, -WINDOW_VOXELS, -WINDOW_VOXELS},
                         {WINDOW_VOXELS + 1, WINDOW_VOXELS + 1, WINDOW_VOXELS + 1}};
  for (int wide = 0; wide < 2; ++wide) {
    work->touching = work->neighbours;
    HB_EACH_VOXEL(at, window) {
      const int apart = HB_MAX(HB_MAX(abs(at[0]), abs(at[1])), abs(at[2]));
      const double mm = hb_hypot(at[0] * steps[0], at[1] * steps[1], at[2] * steps[2]);
      if (wide ? apart > 1 && mm <= radius : apart == 1) {
        work->window[work->neighbours++] =
            (neighbour){at[0] + at[1] * work->crop.stride[1] + at[2] * work->crop.stride[2],
                        (float)(steepest_ridge * mm / depth_limit * sqrt(HB_AT_LIMIT))};
      }
    }
  }
}

static void find_ridges(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const walls *work = data;
  for (int64_t voxel = begin; voxel < end; ++voxel) {
    const uint8_t kind = work->kinds[voxel];
    if (kind != THIN && kind != NEAR_CORE) {
      continue;
    }
    const float depth = sqrtf(work->distances[voxel]);
    const int tried = kind == THIN ? work->neighbours : work->touching;
    int level = 0;
    for (; level < tried; ++level) {
      const float most = depth + work->window[level].rise;
      if ((float)work->distances[voxel + work->window[level].step] > most * most) {
        break;
      }
    }
    work->kinds[voxel] = level < work->touching           ? THIN
                         : kind == THIN && level == tried ? MIDDLE
                                                          : MAY_BE_MIDDLE;
  }
}

// Follows the middles along their ridges, and leaves in the crop what is to be peeled.
static hb_status anchor(hb_context *context, const walls *work) {
  uint8_t *kinds = work->kinds;
  const int64_t voxels = work->crop.voxels;
  int64_t doubtful = 0;
  for (int64_t i = 0; i < voxels; ++i) {
    doubtful += kinds[i] == MAY_BE_MIDDLE;
  }
  int64_t *stack = NULL;
  HB_SCRATCH(context, HB_MEMORY_HOST, stack, doubtful + 1);
  uint8_t *end = kinds + voxels;
  for (uint8_t *at = kinds; (at = memchr(at, MIDDLE, (size_t)(end - at))) != NULL; ++at) {
    stack[0] = at - kinds;
    for (int64_t height = 1; height > 0;) {
      const int64_t voxel = stack[--height];
      for (int i = 0; i < work->touching; ++i) {
        if (kinds[voxel + work->window[i].step] == MAY_BE_MIDDLE) {
          stack[height] = voxel + work->window[i].step;
          kinds[stack[height++]] = MIDDLE;
        }
      }
    }
  }
  uint8_t *inside = work->crop.inside;
  for (int64_t i = 0; i < voxels; ++i) {
    inside[i] = kinds[i] == OUTSIDE                      ? 0
                : kinds[i] == CORE || kinds[i] == MIDDLE ? HB_ANCHORED
                                                         : HB_PEELABLE;
  }
  return HB_OK;
}

// Leaves only the thin parts' middles, moved in from the grid's border for their balls to fit.
static void place_centres(const walls *work, const hb_box *allowed) {
  const hb_crop *crop = &work->crop;
  uint8_t *inside = crop->inside;
  const uint8_t *kinds = work->kinds;
  for (int64_t i = 0, voxels = crop->voxels; i < voxels; ++i) {
    inside[i] = inside[i] != 0 && kinds[i] != CORE;
  }
  uint8_t *end = inside + crop->voxels;
  for (uint8_t *at = inside; (at = memchr(at, 1, (size_t)(end - at))) != NULL; ++at) {
    int voxel[3];
    hb_box_voxel(&crop->box, at - inside, voxel);
    for (int axis = 0; axis < 3; ++axis) {
      voxel[axis] = allowed->from[axis] < allowed->to[axis]
                        ? HB_CLAMP(voxel[axis], allowed->from[axis], allowed->to[axis] - 1)
                        : voxel[axis];
    }
    *at = 0;
    inside[hb_box_index(&crop->box, voxel)] = 1;
  }
}

static hb_status find_core(hb_context *context, double wall_mm, const hb_ruler *fits,
                           const walls *work) {
  const hb_crop *crop = &work->crop;
  const int64_t voxels = crop->voxels;
  uint8_t *kinds = work->kinds;
  const uint8_t *inside = crop->inside;
  uint16_t *distances = work->distances;
  hb_stage(context, 0, 0.15);
  HB_TRY(hb_measure_distances(context, crop, inside, false, fits, distances));
  for (int64_t i = 0; i < voxels; ++i) {
    kinds[i] = distances[i] > HB_AT_LIMIT ? CORE : OUTSIDE;
  }
  for (int axis = 0; axis < 3; ++axis) { // a ball of even width has two middle voxels
    const int64_t step = crop->stride[axis];
    for (int64_t i = 0, end = fits->count[axis] % 2 == 0 ? voxels - step : 0; i < end; ++i) {
      kinds[i] |= kinds[i + step];
    }
  }
  hb_ruler corner;
  hb_ruler_of_mm(work->steps, sqrt(3) * wall_mm / 2, 1 + sqrt(3) * work->spare, &corner);
  hb_stage(context, 0.15, 0.3);
  HB_TRY(hb_measure_distances(context, crop, kinds, true, &corner, distances));
  for (int64_t i = 0; i < voxels; ++i) {
    const uint8_t thin = distances[i] <= HB_AT_LIMIT ? NEAR_CORE : THIN;
    kinds[i] = inside[i] == 0 ? OUTSIDE : kinds[i] == CORE ? CORE : thin;
  }
  return HB_OK;
}

static hb_status find_centres(hb_context *context, const hb_volume *mask, double wall_mm,
                              const hb_ruler *fits, walls *work) {
  const double *steps = work->steps;
  int margin[3];
  for (int axis = 0; axis < 3; ++axis) {
    margin[axis] = (int)(wall_mm / steps[axis]) + WINDOW_VOXELS + 2;
  }
  hb_crop *crop = &work->crop;
  HB_TRY(hb_crop_mask(context, mask, margin, crop));
  if (crop->inside == NULL) {
    return HB_OK;
  }
  HB_SCRATCH(context, HB_MEMORY_HOST, work->distances, crop->voxels);
  HB_SCRATCH(context, HB_MEMORY_HOST, work->kinds, crop->voxels);
  HB_TRY(find_core(context, wall_mm, fits, work));

  const double depth_limit = wall_mm / 2 + 2 * fmax(fmax(steps[0], steps[1]), steps[2]);
  hb_ruler depth;
  hb_ruler_of_mm(steps, depth_limit, 0.5, &depth);
  hb_stage(context, 0.3, 0.45);
  HB_TRY(hb_measure_distances(context, crop, crop->inside, false, &depth, work->distances));
  make_window(work, depth_limit);
  hb_stage(context, 0.45, 0.55);
  HB_TRY(hb_parallel(context, crop->voxels, VOXELS_IN_TURN, find_ridges, work));
  HB_TRY(anchor(context, work));
  hb_stage(context, 0.55, 0.8);
  HB_TRY(hb_peel(context, crop, work->distances));

  hb_box allowed = crop->grid;
  for (int axis = 0; axis < 3; ++axis) {
    allowed.from[axis] -= fits->first[axis];
    allowed.to[axis] -= fits->first[axis] + fits->count[axis] - 1;
  }
  place_centres(work, &allowed);
  hb_stage(context, 0.8, 1);
  return HB_OK;
}

hb_status hb_find_middles(hb_context *context, const hb_volume *mask, double wall_mm,
                          const hb_ruler *fits, double spare, hb_middles *middles) {
  walls work = {.spare = spare};
  hb_grid_steps(&mask->grid, work.steps);
  HB_TRY(find_centres(context, mask, wall_mm, fits, &work));
  hb_release(context, work.kinds);
  *middles = (hb_middles){work.crop, work.distances};
  return HB_OK;
}
