// Bridging a mask's gaps.
//
// A closing by a ball fills a narrow crack, but the ball dips into a hole in a thin wall, and
// between the ends of two thin rods. So the dilated mask is peeled back to the closing, and what
// cannot go without opening a hole or parting two pieces stays, as a membrane or a strut.
#include "mask/distance.h"
#include "mask/mend.h"
#include "mask/peel.h"
#include "math/geometry.h"
#include "runtime/pixel.h"

static hb_status close_gaps(hb_context *context, const hb_volume *mask, double gap_mm) {
  HB_TRY(hb_volume_check(context, mask, "the mask"));
  HB_TRY(hb_volume_check_like(context, mask, "the mask", HB_UINT8, &mask->grid));
  HB_TRY(hb_check_mending(context, &mask->grid, gap_mm, 0));
  double steps[3];
  hb_grid_steps(&mask->grid, steps);
  int widths[3]; // the fewest voxels that do not fit the gap
  int margin[3];
  for (int axis = 0; axis < 3; ++axis) {
    widths[axis] = (int)(gap_mm / steps[axis] + HB_STEP_SLACK) + 1;
    margin[axis] = widths[axis] / 2 + 1;
  }
  if (widths[0] * widths[1] * widths[2] == 1) {
    return HB_OK;
  }
  hb_volume local;
  HB_TRY(hb_volume_input(context, mask, HB_MEMORY_HOST, &local));
  hb_crop crop;
  HB_TRY(hb_crop_mask(context, &local, margin, &crop));
  if (crop.inside == NULL) {
    return HB_OK;
  }
  uint16_t *distances = NULL;
  HB_SCRATCH(context, HB_MEMORY_HOST, distances, crop.voxels);
  hb_ruler ball;
  hb_ruler_of_ball(widths, false, &ball);
  hb_stage(context, 0, 0.25);
  HB_TRY(hb_measure_distances(context, &crop, crop.inside, true, &ball, distances));
  hb_mark_near(&crop, distances, crop.inside);

  hb_ruler_of_ball(widths, true, &ball);
  hb_stage(context, 0.25, 0.5);
  HB_TRY(hb_measure_distances(context, &crop, crop.inside, false, &ball, distances));
  uint8_t *inside = crop.inside;
  for (int64_t i = 0, voxels = crop.voxels; i < voxels; ++i) {
    inside[i] = inside[i] == 0 ? 0 : distances[i] <= HB_AT_LIMIT ? HB_PEELABLE : HB_ANCHORED;
  }
  hb_stage(context, 0.5, 1);
  HB_TRY(hb_peel(context, &crop, distances));
  hb_crop_add_to(context, &crop, local.data);
  return hb_volume_deliver(context, &local, mask);
}

hb_status hb_mask_close(hb_context *context, const hb_volume *mask, double gap_mm) {
  return HB_CALL(context, close_gaps(context, mask, gap_mm));
}
