#include "mesh/thin.h"

HB_THIN_STEPS(HB_DEFINE_MAP)

hb_status hb_keep_girths(hb_context *context, const hb_rings *rings, const int32_t *leaders,
                         double factor, float *moved) {
  const hb_memory where = rings->mesh.memory;
  const int64_t points = rings->mesh.point_count;
  hb_thinning work = {.rings = *rings, .leaders = leaders};
  work.moved = moved;
  HB_SCRATCH(context, where, work.last, points);
  HB_SCRATCH(context, where, work.next, points);
  HB_SCRATCH(context, where, work.retreats, points);
  HB_TRY(HB_MAP(context, where, hb_measure_loss, points, &work));
  for (int pass = 0; pass < (int)(2 + 8 * factor); ++pass) {
    HB_TRY(HB_MAP(context, where, hb_spread_loss, points, &work));
    hb_shift *const newest = work.next;
    work.next = work.last;
    work.last = newest;
  }
  HB_TRY(HB_MAP(context, where, hb_judge_girth, points, &work));
  HB_TRY(HB_MAP(context, where, hb_restore_girth, points, &work));
  hb_release(context, work.last);
  hb_release(context, work.next);
  hb_release(context, work.retreats);
  return HB_OK;
}
