// The passes over the voxels of the transform, with a thread for each.
#include "outputs/field.h"

HB_DEFINE_PASS(hb_start_field, hb_field_reader)
HB_DEFINE_PASS(hb_read_claim, hb_field_reader)
HB_DEFINE_PASS(hb_coarsen_field, hb_levels)
HB_DEFINE_PASS(hb_refine_field, hb_levels)
HB_DEFINE_PASS(hb_relax_field, hb_sweep)
