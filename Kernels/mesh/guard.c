#include "mesh/guard.h"

HB_GUARD_STEPS(HB_DEFINE_MAP)
HB_DEFINE_FOLD(hb_judge_shell)

// The aim starts clear of what rounding costs, and rises so that neighbours soon agree.
static const double first_aim = 0.905;
static const double aim_step = 0.015;

hb_status hb_guard_shape(hb_context *context, const hb_draft *draft, const uint8_t *on_border,
                         const hb_crossings *crossings) {
  const hb_memory where = draft->mesh.memory;
  const int64_t points = draft->mesh.point_count;
  const int32_t *leaders = crossings->rings.leaders;
  hb_guarding work = {.on_border = on_border,
                      .leaders = leaders,
                      .moved = crossings->rings.mesh.points,
                      .uncrossing = {*crossings, draft->mesh.points, NULL}};
  HB_TRY(hb_find_shells(context, draft, &work.shells));
  HB_TRY(HB_MAP(context, where, hb_count_border, points, &work));
  HB_SCRATCH(context, where, work.retreats, leaders != NULL ? points : 0);
  for (int round = 0;; ++round) {
    hb_tally longest;
    work.aim = first_aim + round * aim_step;
    hb_stage(context, 0.95 - 0.4 / (round + 1), 0.95 - 0.4 / (round + 2));
    HB_TRY(hb_progress(context, 0));
    HB_TRY(hb_uncross(context, draft->reach, &work.uncrossing));
    HB_TRY(HB_MAP(context, where, hb_follow_leader, points, &work));
    work.measured_in = work.uncrossing.crossings.round;
    HB_TRY(hb_measure_shells(context, draft, &work.shells, work.moved));
    HB_TRY(HB_FOLD(context, where, hb_judge_shell, work.shells.count, &work, &longest));
    if (longest.most == 0) {
      hb_stage(context, 0.95, 1);
      return hb_progress(context, 0);
    }
    if (leaders != NULL) {
      HB_TRY(hb_fill(context, work.retreats, where, 0, (size_t)points * sizeof *work.retreats));
      HB_TRY(HB_MAP(context, where, hb_tell_leader, points, &work));
    }
    HB_TRY(HB_MAP(context, where, hb_retreat_point, points, &work));
  }
}
