#include "mask/mend.h"

#include "mask/bits.h"
#include "mask/crop.h"
#include "mask/match.h"
#include "math/geometry.h"
#include "runtime/pixel.h"

#include <math.h>

static hb_status check_length(hb_context *context, const hb_grid *grid, const char *name,
                              double mm) {
  double steps[3];
  hb_grid_steps(grid, steps);
  const double most = HB_MOST_MEND_VOXELS * fmin(fmin(steps[0], steps[1]), steps[2]);
  if (!(mm >= 0 && mm <= most)) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT,
                   "the %s is %g mm, and must be from 0 to %g mm, which is %d voxels", name, mm,
                   most, HB_MOST_MEND_VOXELS);
  }
  return HB_OK;
}

hb_status hb_check_mending(hb_context *context, const hb_grid *grid, double gap_mm,
                           double wall_mm) {
  HB_TRY(check_length(context, grid, "gap to close", gap_mm));
  HB_TRY(check_length(context, grid, "least wall", wall_mm));
  double steps[3];
  hb_grid_steps(grid, steps);
  for (int axis = 0; axis < 3; ++axis) {
    if (wall_mm / steps[axis] - HB_STEP_SLACK > (double)grid->size[axis]) {
      return HB_FAIL(context, HB_ERROR_DATA,
                     "a wall of %g mm does not fit the image, which is %g mm thick", wall_mm,
                     steps[axis] * (double)grid->size[axis]);
    }
  }
  return HB_OK;
}

static hb_status clear_outside(hb_context *context, const hb_volume *within,
                               const hb_volume *mask) {
  hb_volume matched;
  hb_stage(context, 0, 0.5);
  HB_TRY(hb_match_grid(context, within, "the mask to stay within", &mask->grid, &matched));
  hb_bits inside;
  hb_stage(context, 0.5, 1);
  HB_TRY(hb_bits_from(context, &matched, -HUGE_VAL, 0, &inside));
  const int64_t width = mask->grid.size[0];
  for (int64_t row = 0; row < inside.size[1] * inside.size[2]; ++row) {
    const uint64_t *words = hb_bits_row(&inside, row);
    uint8_t *voxels = (uint8_t *)mask->data + row * width;
    for (int64_t x = 0; x < width; x += 64) {
      const uint64_t word = words[x / 64];
      const int64_t count = word == UINT64_MAX ? 0 : HB_MIN(64, width - x);
      for (int64_t bit = 0; bit < count; ++bit) {
        voxels[x + bit] = (word >> bit & 1) != 0 ? voxels[x + bit] : 0;
      }
    }
  }
  return HB_OK;
}

static hb_status confine(hb_context *context, const hb_volume *scan, bool body,
                         const hb_volume *within, const hb_volume *mask) {
  if (body) {
    hb_volume patient;
    HB_TRY(hb_volume_scratch(context, &scan->grid, HB_UINT8, HB_MEMORY_HOST, &patient));
    hb_stage(context, 0, 0.6);
    HB_TRY(hb_mask_body(context, scan, &patient));
    hb_stage(context, 0.6, 0.8);
    HB_TRY(HB_CALL(context, clear_outside(context, &patient, mask)));
  }
  if (within != NULL) {
    hb_stage(context, 0.8, 1);
    HB_TRY_ON(context, within, HB_CALL(context, clear_outside(context, within, mask)));
  }
  return HB_OK;
}

hb_status hb_confine_mask(hb_context *context, const hb_volume *scan, bool body,
                          const hb_volume *within, const hb_volume *mask) {
  return HB_CALL(context, confine(context, scan, body, within, mask));
}
