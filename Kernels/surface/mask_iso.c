// A mask that is meshed at one of its own values would shrink to its voxels' centres, or give the
// whole box. Its surface lies halfway between them.
#include "hauberk/labels.h"
#include "mask/kind.h"
#include "runtime/pixel.h"
#include "surface/state.h"

static hb_status suit_iso(hb_context *context, const hb_volume *volume, double *iso) {
  if (volume->memory == HB_MEMORY_HOST && hb_kind_of(volume) != HB_KIND_LABELS) {
    return HB_OK;
  }
  double least = 0;
  double greatest = 0;
  HB_TRY(hb_volume_range(context, volume, &least, &greatest));
  if (least != 0 || (*iso > 1 && *iso != greatest)) {
    return HB_OK;
  }
  hb_volume host;
  HB_TRY(hb_volume_input(context, volume, HB_MEMORY_HOST, &host));
  hb_mask_form form = HB_FORM_GREY;
  int64_t label = 0;
  HB_TRY(hb_mask_form_of(context, &host, &form, &label));
  if (hb_kind_of(&host) == HB_KIND_LABELS &&
      (form == HB_FORM_MASK || (form == HB_FORM_LABELS && *iso <= 1))) {
    const double halfway = form == HB_FORM_MASK ? greatest / 2 : 0.5;
    hb_warn(context,
            "the image is a mask, so it is meshed at %g, between its values, and not at %g",
            halfway, *iso);
    *iso = halfway;
  }
  return HB_OK;
}

// Only the usual values of masks are looked into, so that a scan pays nothing.
hb_status hb_suit_iso_to_mask(hb_context *context, const hb_volume *volume, double *iso) {
  const bool is_usual = *iso == 0 || *iso == 1 || *iso == UINT8_MAX;
  return is_usual ? HB_CALL(context, suit_iso(context, volume, iso)) : HB_OK;
}
