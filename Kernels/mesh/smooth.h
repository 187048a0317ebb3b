// Smoothing: sums the filter of sinc.h by Clenshaw's recurrence, one pass over the rings a term.
#ifndef HAUBERK_MESH_SMOOTH_H
#define HAUBERK_MESH_SMOOTH_H

#include "hauberk/finish.h"
#include "mesh/rings.h"
#include "mesh/weld.h"

HB_EXTERN hb_status hb_check_smoothing(hb_context *context, double factor);

// Changes the points only once nothing but the normals is left to do. The factor is above 0.
// `parts_known` is as in groups.h.
HB_EXTERN hb_status hb_smooth_draft(hb_context *context, const hb_draft *draft, bool parts_known,
                                    const hb_smooth_options *options);

typedef struct hb_smoothing {
  hb_draft draft;
  hb_rings rings;
  uint8_t *on_border;
  hb_shift *pulls; // W x - x, and last the weight of a neighbour; all 0 for a point that stays
  hb_shift *last;  // the recurrence's latest values
  hb_shift *older; // those before, which a pass replaces
  float term;
  float doubling; // 2, but 1 in the final pass
  float share;    // of the shift that a point makes
  float swelling; // f(1) - 1
  int32_t
      *boxes; // for each part, as hb_sortable_bits() gives them: the most of x, y, z, -x, -y and -z
  float *moved;
} hb_smoothing;

typedef hb_smoothing hb_mark_border_step;
HB_SHARED void hb_mark_border(const hb_smoothing *work, int64_t point) {
  work->on_border[point] = hb_ring_is_open(&work->rings, NULL, point);
}

// Also makes the first pass, which has nothing before it.
typedef hb_smoothing hb_find_pull_step;
HB_SHARED void hb_find_pull(const hb_smoothing *work, int64_t point) {
  const hb_rings *rings = &work->rings;
  const int32_t first = rings->first[point];
  const int32_t end = work->on_border[point] != 0 ? first : rings->first[point + 1];
  const float *own = hb_point_at(rings->mesh.points, point);
  float sum[3] = {0, 0, 0};
  for (int32_t at = first; at < end; ++at) {
    const float *other = hb_point_at(rings->mesh.points, rings->ahead[at]);
    for (int axis = 0; axis < 3; ++axis) {
      sum[axis] += other[axis] - own[axis];
    }
  }
  const float weight = end > first ? 1 / (float)(end - first) : 0;
  const hb_shift pull = {{sum[0] * weight, sum[1] * weight, sum[2] * weight, weight}};
  const hb_shift none = {{0, 0, 0, 0}};
  hb_shift start;
  for (int lane = 0; lane < 4; ++lane) {
    start.along[lane] = work->term * pull.along[lane];
  }
  work->pulls[point] = pull;
  work->last[point] = start;
  work->older[point] = none;
}

// One pass of the recurrence. The fourth lane comes along for nothing.
typedef hb_smoothing hb_add_term_step;
HB_SHARED void hb_add_term(const hb_smoothing *work, int64_t point) {
  const hb_shift pull = work->pulls[point];
  const hb_shift own = work->last[point];
  const hb_shift sum = hb_sum_round(&work->rings, work->last, point);
  hb_shift next = work->older[point];
  for (int lane = 0; lane < 4; ++lane) {
    const float turned = 4 * pull.along[3] * sum.along[lane] - own.along[lane];
    next.along[lane] =
        work->term * pull.along[lane] + work->doubling / 3 * turned - next.along[lane];
  }
  work->older[point] = next;
}

// Turns a float's bits into an integer of the same order, and back.
HB_SHARED int32_t hb_sortable_bits(int32_t bits) { return bits < 0 ? bits ^ INT32_MAX : bits; }

typedef hb_smoothing hb_widen_box_step;
HB_SHARED void hb_widen_box(const hb_smoothing *work, int64_t point) {
  int32_t *box = work->boxes + 6 * hb_part_of_point(&work->draft, point);
  for (int side = 0; side < 6; ++side) {
    const float value = (side < 3 ? 1.0F : -1.0F) * work->draft.mesh.points[3 * point + side % 3];
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    hb_raise_to(&box[side], hb_sortable_bits(bits));
  }
}

HB_SHARED float hb_box_centre(const int32_t *box, int axis) {
  const int32_t bits[2] = {hb_sortable_bits(box[axis]), hb_sortable_bits(box[3 + axis])};
  float ends[2];
  memcpy(ends, bits, sizeof ends);
  return (ends[0] - ends[1]) / 2;
}

typedef hb_smoothing hb_shift_point_step;
HB_SHARED void hb_shift_point(const hb_smoothing *work, int64_t point) {
  const int64_t leader = work->rings.leaders != NULL ? work->rings.leaders[point] : point;
  const hb_shift shift = work->last[leader];
  const bool swells = work->boxes != NULL && work->pulls[leader].along[3] != 0;
  const int32_t *box = swells ? work->boxes + 6 * hb_part_of_point(&work->draft, point) : NULL;
  for (int axis = 0; axis < 3; ++axis) {
    const float from = work->draft.mesh.points[3 * point + axis];
    const float swell = swells ? work->swelling * (from - hb_box_centre(box, axis)) : 0;
    work->moved[3 * point + axis] = from + (work->share * shift.along[axis] + swell);
  }
}

#define HB_SMOOTH_STEPS(X)                                                                         \
  X(hb_mark_border) X(hb_find_pull) X(hb_add_term) X(hb_widen_box) X(hb_shift_point)
HB_SMOOTH_STEPS(HB_DECLARE_MAP)

#endif
