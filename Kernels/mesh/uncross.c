#include "mesh/uncross.h"

HB_UNCROSS_STEPS(HB_DEFINE_MAP)

hb_status hb_uncross(hb_context *context, double reach, hb_uncrossing *work) {
  hb_crossings *crossings = &work->crossings;
  const hb_mesh *mesh = &crossings->rings.mesh;
  int32_t moved = 0;
  if (crossings->round == 0) {
    HB_SCRATCH(context, mesh->memory, work->steps, 2 * mesh->point_count);
    HB_TRY(hb_fill(context, work->steps, mesh->memory, 0,
                   2 * (size_t)mesh->point_count * sizeof *work->steps));
    HB_TRY(hb_find_crossings(context, reach, crossings));
  } else {
    HB_TRY(hb_read_count(context, crossings, HB_COUNT_MOVED, &moved));
    HB_TRY(hb_find_new_crossings(context, crossings, moved));
  }
  while (crossings->found_count > 0) {
    HB_TRY(hb_progress(context, 1 - 1.0 / crossings->round));
    HB_TRY(HB_MAP(context, mesh->memory, hb_plan_step_back, crossings->found_count, work));
    HB_TRY(hb_read_count(context, crossings, HB_COUNT_MOVED, &moved));
    if (moved == 0) {
      break;
    }
    HB_TRY(HB_MAP(context, mesh->memory, hb_step_back, moved, work));
    HB_TRY(hb_find_new_crossings(context, crossings, moved));
  }
  return HB_OK;
}
