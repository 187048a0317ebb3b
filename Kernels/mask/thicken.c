// Giving a mask a least wall: a ball of that width is laid round the middle of all that is thinner.
#include "mask/mend.h"
#include "mask/middles.h"
#include "math/elementary.h"
#include "math/geometry.h"
#include "runtime/pixel.h"

#include <math.h>

static hb_status thicken_mask(hb_context *context, const hb_volume *mask, double wall_mm) {
  HB_TRY(hb_volume_check(context, mask, "the mask"));
  HB_TRY(hb_volume_check_like(context, mask, "the mask", HB_UINT8, &mask->grid));
  HB_TRY(hb_check_mending(context, &mask->grid, 0, wall_mm));
  double steps[3];
  hb_grid_steps(&mask->grid, steps);
  int widths[3];
  for (int axis = 0; axis < 3; ++axis) {
    widths[axis] = (int)fmax(ceil(wall_mm / steps[axis] - HB_STEP_SLACK), 1);
  }
  if (widths[0] * widths[1] * widths[2] == 1) {
    return HB_OK;
  }
  hb_volume local;
  HB_TRY(hb_volume_input(context, mask, HB_MEMORY_HOST, &local));
  hb_ruler ball;
  hb_ruler_of_ball(widths, true, &ball);
  hb_middles work;
  HB_TRY(hb_find_middles(context, &local, wall_mm, &ball, 0, &work));
  if (work.crop.inside == NULL) {
    return HB_OK;
  }
  hb_ruler_of_ball(widths, false, &ball);
  HB_TRY(hb_measure_distances(context, &work.crop, work.crop.inside, true, &ball, work.distances));
  hb_mark_near(&work.crop, work.distances, work.crop.inside);
  hb_crop_add_to(context, &work.crop, local.data);
  return hb_volume_deliver(context, &local, mask);
}

hb_status hb_mask_thicken(hb_context *context, const hb_volume *mask, double wall_mm) {
  return HB_CALL(context, thicken_mask(context, mask, wall_mm));
}

typedef struct ball_pass {
  const hb_middles *work;
  hb_box box; // of both the crop and the grid
  const uint8_t *mask;
  float *field;
  double radius;
  double limit;
  double slope; // of the field across the mask's border, for each mm
} ball_pass;

// The distance, in the field, to a voxel's face neighbour; 0 beyond the grid.
static int64_t face_step(const hb_box *grid, const int voxel[3], int face) {
  int other[3] = {voxel[0], voxel[1], voxel[2]};
  other[face / 2] += face % 2 == 0 ? -1 : 1;
  return hb_box_has(grid, other) ? hb_box_index(grid, other) - hb_box_index(grid, voxel) : 0;
}

// Metal's edges are few and very steep, so the mean is of the roots.
static double typical_slope(const ball_pass *pass, const double steps[3]) {
  const hb_box *grid = &pass->work->crop.grid;
  double sum = 0;
  double count = 0;
  HB_EACH_VOXEL(voxel, pass->box) {
    const int64_t at = hb_box_index(grid, voxel);
    for (int face = 0; pass->mask[at] != 0 && face < 6; ++face) {
      const int64_t other = at + face_step(grid, voxel, face);
      if (pass->mask[other] == 0) {
        sum += sqrt(((double)pass->field[at] - pass->field[other]) / steps[face / 2]);
        ++count;
      }
    }
  }
  return count > 0 ? sum * sum / (count * count) : 1;
}

// The field never falls beside the mask, so its surface can only move outwards.
static void lay_ball(const ball_pass *pass, const int voxel[3]) {
  const hb_crop *crop = &pass->work->crop;
  const uint16_t distance = pass->work->distances[hb_box_index(&crop->box, voxel)];
  if (distance > HB_AT_LIMIT) {
    return;
  }
  const int64_t at = hb_box_index(&crop->grid, voxel);
  bool beside_mask = pass->mask[at] != 0;
  for (int face = 0; face < 6 && !beside_mask; ++face) {
    beside_mask = pass->mask[at + face_step(&crop->grid, voxel, face)] != 0;
  }
  const double mm = pass->limit * sqrt((double)distance / HB_AT_LIMIT);
  const float value = (float)(pass->slope * (pass->radius - mm));
  pass->field[at] = beside_mask ? fmaxf(pass->field[at], value) : value;
}

static void lay_balls(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  hb_box slices = ((const ball_pass *)data)->box;
  slices.to[2] = slices.from[2] + (int)end;
  slices.from[2] += (int)begin;
  HB_EACH_VOXEL(voxel, slices) { lay_ball(data, voxel); }
}

static hb_status thicken_field(hb_context *context, const hb_volume *mask, double wall_mm,
                               float *field) {
  double steps[3];
  hb_grid_steps(&mask->grid, steps);
  // The surface may lie as far in as the centres of the mask's outermost voxels.
  hb_ruler ruler;
  hb_ruler_of_mm(steps, wall_mm / 2 * (1 - HB_STEP_SLACK), 1, &ruler);
  hb_middles work;
  HB_TRY(hb_find_middles(context, mask, wall_mm, &ruler, 1, &work));
  if (work.crop.inside == NULL) {
    return HB_OK;
  }
  ball_pass pass = {.work = &work, .mask = mask->data};
  pass.box = hb_box_overlap(&work.crop.box, &work.crop.grid);
  pass.field = field;
  pass.slope = typical_slope(&pass, steps);
  // Triangles are chords of the ball, so it is made larger by what they cut off.
  const double coarsest = fmax(fmax(steps[0], steps[1]), steps[2]);
  pass.radius = fmin(hb_hypot(wall_mm / 2, coarsest / 2, 0), wall_mm / 2 * sqrt(2));
  pass.limit = pass.radius + 2 * coarsest;
  hb_ruler_of_mm(steps, pass.limit, 0, &ruler);
  HB_TRY(hb_measure_distances(context, &work.crop, work.crop.inside, true, &ruler, work.distances));
  hb_parallel_quietly(context, hb_box_size(&pass.box, 2), 1, lay_balls, &pass);
  return HB_OK;
}

hb_status hb_thicken_field(hb_context *context, const hb_volume *mask, double wall_mm,
                           float *field) {
  return HB_CALL(context, thicken_field(context, mask, wall_mm, field));
}
