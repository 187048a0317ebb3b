// Taking back the moves of smoothing that make triangles clash.
//
// The points of a clash retreat a step towards their unsmoothed places, and their neighbours follow
// a step behind, until a search finds nothing that can still retreat. So any clash that is left is
// one that the unsmoothed mesh has.
#ifndef HAUBERK_MESH_UNCROSS_H
#define HAUBERK_MESH_UNCROSS_H

#include "mesh/crossings.h"

#define HB_LAST_STEP 3

typedef struct hb_uncrossing {
  hb_crossings crossings; // of the smoothed points, of which only leaders are moved
  const float *unsmoothed;
  int32_t *steps; // for each point: those taken, and then those due
} hb_uncrossing;

// The first call searches the whole mesh. A later one searches near the moves noted since.
HB_EXTERN hb_status hb_uncross(hb_context *context, double reach, hb_uncrossing *work);

HB_SHARED void hb_call_back(const hb_uncrossing *work, int32_t point, int32_t step) {
  if (step > work->steps[2 * point]) {
    hb_raise_to(&work->steps[2 * point + 1], step);
    hb_note_move(&work->crossings, point);
  }
}

typedef hb_uncrossing hb_plan_step_back_step;
HB_SHARED void hb_plan_step_back(const hb_uncrossing *work, int64_t item) {
  const hb_rings *rings = &work->crossings.rings;
  const int32_t point = work->crossings.found[item];
  const int32_t step = HB_MIN(work->steps[2 * point] + 1, HB_LAST_STEP);
  hb_call_back(work, point, step);
  for (int32_t at = rings->first[point]; at < rings->first[point + 1]; ++at) {
    hb_call_back(work, rings->ahead[at], step - 1);
  }
}

typedef hb_uncrossing hb_step_back_step;
HB_SHARED void hb_step_back(const hb_uncrossing *work, int64_t item) {
  const int64_t point = work->crossings.moved[item];
  int32_t *steps = work->steps + 2 * point;
  const float share = (float)(HB_LAST_STEP - steps[1]) / (float)(HB_LAST_STEP - steps[0]);
  float *moved = work->crossings.rings.mesh.points;
  for (int64_t at = 3 * point; at < 3 * point + 3; ++at) {
    moved[at] = work->unsmoothed[at] + share * (moved[at] - work->unsmoothed[at]);
  }
  steps[0] = steps[1];
}

#define HB_UNCROSS_STEPS(X) X(hb_plan_step_back) X(hb_step_back)
HB_UNCROSS_STEPS(HB_DECLARE_MAP)

#endif
