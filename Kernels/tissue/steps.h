// The body's steps that treat each element alone (runtime/map.h).
#ifndef HAUBERK_TISSUE_STEPS_H
#define HAUBERK_TISSUE_STEPS_H

#include "math/geometry.h"
#include "runtime/fold.h"
#include "tissue/body.h"
#include "tissue/rank.h"

#include <math.h>

// Over a piece's elements: notes where they are.
typedef struct hb_note_start_step {
  hb_lattice lattice;
  hb_piece piece;
} hb_note_start_step;

HB_SHARED void hb_note_start(const hb_note_start_step *step, int64_t i) {
  for (int component = 0; component < 3; ++component) {
    step->piece.start[component * step->piece.count + i] =
        step->lattice.u[component][step->piece.indices[i]];
  }
}

// Over a piece's elements: sets or clears HB_HELD.
typedef struct hb_mark_held_step {
  hb_lattice lattice;
  const int64_t *indices;
  unsigned held;
} hb_mark_held_step;

HB_SHARED void hb_mark_held(const hb_mark_held_step *step, int64_t i) {
  hb_element *element = &step->lattice.elements[step->indices[i]];
  *element = (hb_element)((*element & ~HB_HELD) | step->held);
}

// How far off the tissue a point may be, in voxels along each axis.
#define HB_SNAP_VOXELS 2

// Over a box: ranks the elements that are now near a point by how near.
typedef struct hb_rank_nearness_step {
  hb_lattice lattice;
  hb_box box;
  double point[3];   // in the lattice's indices
  double spacing[3]; // in mm
} hb_rank_nearness_step;

HB_SHARED hb_tally hb_rank_nearness(const hb_rank_nearness_step *step, int64_t number) {
  const hb_lattice *lattice = &step->lattice;
  int at[3];
  hb_box_voxel(&step->box, number, at);
  const int64_t index = hb_element_at(lattice, at);
  if (!hb_is_tissue(lattice->elements[index])) {
    return hb_tally_of(0, 0);
  }
  double distance2 = 0;
  double limit2 = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double limit = (HB_SNAP_VOXELS + 0.5) * step->spacing[axis];
    const double apart = (at[axis] - step->point[axis]) * step->spacing[axis] +
                         hb_lattice_offset(lattice, axis, index) * lattice->unit;
    if (!(fabs(apart) <= limit)) {
      return hb_tally_of(0, 0);
    }
    distance2 += apart * apart;
    limit2 += limit * limit;
  }
  return hb_rank(index, 1 - sqrt(distance2 / limit2));
}

// Over each run of HB_TILE elements: the largest component of a displacement.
typedef hb_lattice hb_measure_farthest_step;
HB_SHARED hb_tally hb_measure_farthest(const hb_lattice *lattice, int64_t run) {
  int32_t most = 0;
  HB_AS_VECTORS
  for (int64_t index = run * HB_TILE; index < (run + 1) * HB_TILE; ++index) {
    HB_UNROLL
    for (int component = 0; component < 3; ++component) {
      const int32_t u = lattice->u[component][index];
      most = HB_MAX(most, HB_MAX(u, -u));
    }
  }
  return hb_tally_of(0, most);
}

#define HB_BODY_FOLDS(X) X(hb_rank_nearness) X(hb_measure_farthest)
#define HB_BODY_STEPS(X)                                                                           \
  X(hb_note_start)                                                                                 \
  X(hb_mark_held)

HB_BODY_STEPS(HB_DECLARE_MAP)
HB_BODY_FOLDS(HB_DECLARE_FOLD)

#endif
