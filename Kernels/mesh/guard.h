// The volume guard: a shell that smoothing shrinks too much retreats towards its unsmoothed points.
//
// Each round measures the points as they are rounded, and solves for each shell's retreat. A welded
// point makes the longest retreat among its shells, which changes the others, so rounds go on until
// all shells hold. In the end one that fails goes all the way back, where it cannot fail again.
// A retreat can make triangles clash, and undoing those changes volumes, so the two take turns.
#ifndef HAUBERK_MESH_GUARD_H
#define HAUBERK_MESH_GUARD_H

#include "mesh/uncross.h"
#include "mesh/volumes.h"

// Corrects the smoothed points, which are those of `crossings`. That has not been searched yet.
// `on_border` has a flag for each point.
HB_EXTERN hb_status hb_guard_shape(hb_context *context, const hb_draft *draft,
                                   const uint8_t *on_border, const hb_crossings *crossings);

// The retreat that goes all the way.
#define HB_FULL_RETREAT 1024

typedef struct hb_guarding {
  hb_shells shells;
  const uint8_t *on_border;
  const int32_t *leaders;
  int32_t *retreats; // for each leader
  float *moved;
  hb_uncrossing uncrossing;
  int32_t measured_in; // the round of the search before the shells were last measured
  double aim; // the share of its volume that a retreat gives a shell; above 1, it goes all the way
} hb_guarding;

typedef hb_guarding hb_count_border_step;
HB_SHARED void hb_count_border(const hb_guarding *work, int64_t point) {
  if (work->on_border[point] != 0) {
    (void)hb_take_ticket(&work->shells.list[work->shells.of_point[point]].border);
  }
}

// An open shell has a volume worth keeping when its border is short for its size, as a cut vessel's
// is. For a flat sheet the ratio below is 6 or more, and for half a ball about 3.
HB_SHARED bool hb_encloses(const hb_shell *shell) {
  return (double)shell->border * shell->border < 4 * (double)shell->sums[HB_SHELL_TRIANGLES] &&
         hb_shell_volume(shell, 0) != 0;
}

HB_SHARED double hb_share_kept(const hb_shell *shell, int32_t retreat) {
  const double back = (double)retreat / HB_FULL_RETREAT;
  const double on = 1 - back;
  return (back * back * (back * hb_shell_volume(shell, 0) + on * hb_shell_volume(shell, 1)) +
          on * on * (back * hb_shell_volume(shell, 2) + on * hb_shell_volume(shell, 3))) /
         hb_shell_volume(shell, 0);
}

HB_SHARED int32_t hb_retreat_for(const hb_shell *shell, double aim) {
  const double least_share = 0.9001;
  const bool shrunk = hb_encloses(shell) && hb_share_kept(shell, 0) < least_share;
  const bool flattened = shell->sums[HB_SHELL_FLATTENED] != 0;
  if (aim > 1) {
    return shrunk || flattened ? HB_FULL_RETREAT : 0;
  }
  int32_t retreat = shrunk ? HB_FULL_RETREAT : 0;
  for (int32_t step = retreat / 2; step > 0; step /= 2) {
    retreat -= hb_share_kept(shell, retreat - step) >= aim ? step : 0;
  }
  return HB_MAX(retreat, flattened ? HB_FULL_RETREAT / 16 : 0);
}

// Gives the retreat.
typedef hb_guarding hb_judge_shell_step;
HB_SHARED hb_tally hb_judge_shell(const hb_guarding *work, int64_t number) {
  hb_shell *shell = &work->shells.list[number];
  const hb_shell judged = {
      {0}, shell->root, 0, shell->border, shell->stale != 0 ? hb_retreat_for(shell, work->aim) : 0};
  *shell = judged;
  return hb_tally_of(0, judged.retreat);
}

typedef hb_guarding hb_tell_leader_step;
HB_SHARED void hb_tell_leader(const hb_guarding *work, int64_t point) {
  const int32_t retreat = work->shells.list[work->shells.of_point[point]].retreat;
  if (retreat > 0) {
    hb_raise_to(&work->retreats[work->leaders[point]], retreat);
  }
}

typedef hb_guarding hb_retreat_point_step;
HB_SHARED void hb_retreat_point(const hb_guarding *work, int64_t point) {
  const hb_shell *shell = &work->shells.list[work->shells.of_point[point]];
  const int32_t retreat =
      work->leaders != NULL ? work->retreats[work->leaders[point]] : shell->retreat;
  if (retreat == 0) {
    return;
  }
  const float share = (float)(HB_FULL_RETREAT - retreat) / HB_FULL_RETREAT;
  for (int64_t at = 3 * point; at < 3 * point + 3; ++at) {
    const float from = work->shells.mesh.points[at];
    work->moved[at] = from + share * (work->moved[at] - from);
  }
  hb_note_move(&work->uncrossing.crossings,
               work->leaders != NULL ? work->leaders[point] : (int32_t)point);
}

// A point that has moved, or whose leader has, makes its shell stale.
typedef hb_guarding hb_follow_leader_step;
HB_SHARED void hb_follow_leader(const hb_guarding *work, int64_t point) {
  const int64_t leader = work->leaders != NULL ? work->leaders[point] : point;
  if (work->uncrossing.crossings.moved_in[leader] > work->measured_in) {
    for (int axis = 0; leader != point && axis < 3; ++axis) {
      work->moved[3 * point + axis] = work->moved[3 * leader + axis];
    }
    hb_raise_to(&work->shells.list[work->shells.of_point[point]].stale, 1);
  }
}

#define HB_GUARD_STEPS(X)                                                                          \
  X(hb_count_border) X(hb_tell_leader) X(hb_retreat_point) X(hb_follow_leader)
HB_GUARD_STEPS(HB_DECLARE_MAP)
HB_DECLARE_FOLD(hb_judge_shell)

#endif
