// Finds the patient in a scan, on bits.
//
// Within each axial slice, an opening removes what is thin: the table's shell, sheets and tubes.
// What it leaves of the dense voxels is the core. What it leaves once their holes are filled is the
// patient, once a hollow table is taken off again. Pieces with next to no core are dropped, and so
// are flat ones, which are a solid table.
#include "mask/body.h"

#include "hauberk/mask.h"
#include "mask/kind.h"
#include "mask/lungs.h"
#include "mask/pieces.h"
#include "mask/skin.h"
#include "mask/slabs.h"
#include "runtime/pixel.h"

#include <math.h>

// A piece stays when the best one has at most this many times its core.
static const int64_t most_core_ratio = 50;

static hb_status find_by_level(hb_context *context, const hb_volume *scan, const hb_skin *skin,
                               hb_bits *body) {
  hb_stage(context, 0, 0.3);
  HB_TRY(hb_bits_from(context, scan, skin->level, skin->padding, body));

  const int axial = hb_axial_axis(&scan->grid);
  hb_stage(context, 0.3, 0.7);
  HB_TRY(hb_bits_slice_across(context, axial, body));
  hb_bits core;
  HB_TRY(hb_clean_slices(context, &scan->grid, axial, HB_THICK_MM, true, body, &core));

  hb_pieces pieces;
  hb_stage(context, 0.7, 0.75);
  HB_TRY(hb_pieces_find(context, body, core.words, &pieces));
  if (pieces.heaviest == 0) {
    return HB_FAIL(context, HB_ERROR_DATA,
                   "no body was found: nothing of %g%s or more is 6 mm thick", skin->level,
                   skin->kind == HB_KIND_CT ? " HU" : "");
  }
  hb_stage(context, 0.75, 0.77);
  HB_TRY(hb_keep_all_but_slabs(context, &scan->grid, axial, &pieces,
                               hb_divide_up(pieces.heaviest, most_core_ratio)));
  hb_stage(context, 0.77, 0.8);
  HB_TRY(skin->kind == HB_KIND_CT ? hb_add_cut_lungs(context, scan, skin->padding, axial, body)
                                  : HB_OK);
  return hb_bits_slice_across(context, axial, body);
}

// All that is neither `outside` nor NaN.
static hb_status find_in_mask(hb_context *context, const hb_volume *scan, double outside,
                              hb_bits *body) {
  hb_stage(context, 0, 0.8);
  HB_TRY(hb_bits_from(context, scan, -HUGE_VAL, outside, body));
  uint64_t any = 0;
  for (int64_t i = 0; i < body->slice_words * body->size[2]; ++i) {
    any |= body->words[i];
  }
  return any != 0 ? HB_OK : HB_FAIL(context, HB_ERROR_DATA, "no body was found: the scan is empty");
}

static hb_status find_patient(hb_context *context, const hb_volume *scan, bool hounsfield,
                              const hb_volume *mask) {
  hb_skin skin;
  HB_TRY(hb_find_skin(context, scan, hounsfield ? HB_KIND_CT : hb_kind_of(scan), &skin));
  hb_bits body;
  HB_TRY(skin.masked ? find_in_mask(context, scan, skin.level, &body)
                     : find_by_level(context, scan, &skin, &body));
  hb_volume target;
  hb_stage(context, 0.8, 1);
  HB_TRY(hb_volume_output(context, mask, HB_MEMORY_HOST, &target));
  HB_TRY(hb_bits_unpack(context, &body, target.data));
  return hb_volume_deliver(context, &target, mask);
}

hb_status hb_find_patient(hb_context *context, const hb_volume *scan, bool hounsfield,
                          const hb_volume *mask) {
  return HB_CALL(context, find_patient(context, scan, hounsfield, mask));
}

hb_status hb_patient_field(hb_context *context, const hb_volume *scan, const hb_volume *mask,
                           const hb_volume *field) {
  hb_skin skin;
  HB_TRY(hb_find_skin(context, scan, hb_kind_of(scan), &skin));
  return skin.masked ? hb_mask_field(context, mask, mask, 0.5, HUGE_VAL, field)
                     : hb_mask_field(context, scan, mask, skin.level, HUGE_VAL, field);
}

static hb_status mask_body(hb_context *context, const hb_volume *scan, const hb_volume *mask) {
  HB_TRY(hb_volume_check(context, scan, "the scan"));
  HB_TRY(hb_volume_check_like(context, mask, "the mask", HB_UINT8, &scan->grid));
  hb_volume source;
  HB_TRY(hb_volume_input(context, scan, HB_MEMORY_HOST, &source));
  return find_patient(context, &source, false, mask);
}

hb_status hb_mask_body(hb_context *context, const hb_volume *scan, const hb_volume *mask) {
  return HB_CALL(context, mask_body(context, scan, mask));
}
