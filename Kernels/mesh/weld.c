#include "mesh/weld.h"

HB_WELD_STEPS(HB_DEFINE_MAP)

hb_status hb_weld(hb_context *context, const hb_draft *draft, int32_t **leaders) {
  const hb_memory where = draft->mesh.memory;
  const int64_t points = draft->mesh.point_count;
  int64_t slots = 1;
  while (slots < 2 * points) {
    slots *= 2;
  }
  hb_welding work = {.points = draft->mesh.points, .mask = (int32_t)(slots - 1)};
  HB_SCRATCH(context, where, work.leaders, points);
  HB_SCRATCH(context, where, work.table, slots);
  HB_TRY(hb_fill(context, work.table, where, 0xFF, (size_t)slots * sizeof *work.table));
  HB_TRY(HB_MAP(context, where, hb_enter_point, points, &work));
  HB_TRY(HB_MAP(context, where, hb_find_leader, points, &work));
  hb_release(context, work.table);
  *leaders = work.leaders;
  return HB_OK;
}
