// A mask from start to end: threshold or body, clean-up, and the caller's two values.
#include "hauberk/mask.h"
#include "hauberk/job.h"
#include "hauberk/threshold.h"
#include "mask/mend.h"
#include "runtime/pixel.h"

static bool is_byte(double value) { return value >= 0 && value <= 255 && value == floor(value); }

static bool is_cleaned(const hb_mask_options *options) {
  return options->within_body || options->within != NULL || options->close_mm > 0 ||
         options->fill_holes || options->min_ml > 0 || options->thicken_mm > 0;
}

static hb_status clean_mask(hb_context *context, const hb_volume *scan,
                            const hb_mask_options *options, const hb_volume *mask) {
  hb_stage(context, 0.3, 0.5);
  HB_TRY(hb_confine_mask(context, scan, options->within_body && !options->body, options->within,
                         mask));
  hb_stage(context, 0.5, 0.65);
  HB_TRY(hb_mask_close(context, mask, options->close_mm));
  hb_stage(context, 0.65, 0.7);
  HB_TRY(options->fill_holes ? hb_mask_fill_holes(context, mask) : HB_OK);
  hb_stage(context, 0.7, 0.75);
  HB_TRY(options->min_ml > 0 ? hb_mask_drop_small(context, mask, options->min_ml) : HB_OK);
  hb_stage(context, 0.75, 0.95);
  return hb_mask_thicken(context, mask, options->thicken_mm);
}

static hb_status find_mask(hb_context *context, const hb_volume *scan,
                           const hb_mask_options *options, const hb_volume *mask, int64_t *voxels) {
  // The body is found in the scan after the mask is written, so the two must lie apart then.
  hb_volume local = *mask;
  if (is_cleaned(options) && (mask->memory != HB_MEMORY_HOST || hb_volumes_overlap(scan, mask))) {
    HB_TRY(hb_volume_scratch(context, &mask->grid, HB_UINT8, HB_MEMORY_HOST, &local));
  }
  local.grid = scan->grid;
  hb_stage(context, 0, is_cleaned(options) ? 0.3 : 0.95);
  if (options->body) {
    HB_TRY(hb_resume(context, HB_MEMORY_HOST));
    HB_TRY(hb_mask_body(context, scan, &local));
  } else {
    const hb_threshold_options bounds = {sizeof bounds, options->lower, options->upper, 1, 0};
    HB_TRY(hb_threshold(context, scan, &bounds, &local));
  }
  HB_TRY(is_cleaned(options) ? clean_mask(context, scan, options, &local) : HB_OK);
  hb_stage(context, 0.95, 1);
  HB_TRY(voxels != NULL ? hb_mask_count(context, &local, voxels) : HB_OK);
  return hb_volume_deliver(context, &local, mask);
}

static hb_status make_mask(hb_context *context, const hb_volume *scan, const hb_mask_options *given,
                           const hb_volume *mask, int64_t *voxels) {
  hb_mask_options options = hb_mask_defaults();
  HB_TRY(hb_load_options(context, &options, given));
  HB_TRY(hb_volume_check(context, scan, "the scan"));
  HB_TRY(hb_volume_check_like(context, mask, "the mask", HB_UINT8, &scan->grid));
  if (!is_byte(options.inside) || !is_byte(options.outside)) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT,
                   "a mask's values are whole numbers from 0 to 255, not %g and %g", options.inside,
                   options.outside);
  }
  if (!(options.min_ml >= 0)) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the least size is %g mL, and must be 0 or more",
                   options.min_ml);
  }
  HB_TRY(hb_check_mending(context, &scan->grid, options.close_mm, options.thicken_mm));
  hb_threshold_options values = {sizeof values, options.lower, options.upper, options.inside,
                                 options.outside};
  if (!options.body && !is_cleaned(&options) && voxels == NULL) {
    return hb_threshold(context, scan, &values, mask);
  }
  HB_TRY(find_mask(context, scan, &options, mask, voxels));
  values.lower = values.upper = 1;
  const bool is_plain = options.inside == 1 && options.outside == 0;
  return is_plain ? HB_OK : hb_threshold(context, mask, &values, mask);
}

hb_status hb_make_mask(hb_context *context, const hb_volume *scan, const hb_mask_options *options,
                       const hb_volume *mask, int64_t *voxels) {
  return HB_CALL(context, make_mask(context, scan, options, mask, voxels));
}
