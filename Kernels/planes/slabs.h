// How far each of a stack of parallel planes reaches, when the empty ones have been left out.
#ifndef HAUBERK_PLANES_SLABS_H
#define HAUBERK_PLANES_SLABS_H

#include "hauberk/planes.h"
#include "runtime/call.h"

// A contour or a picture.
typedef struct hb_drawing {
  double depth; // along the planes' normal
  double thickness;
  int64_t number; // in the caller's list
} hb_drawing;

typedef struct hb_plane_slab {
  double depth;
  double thickness; // as stated, or 0
  double low;       // it holds depths from here, up to but not including `high`
  double high;
  const hb_drawing *first;
  const hb_drawing *end;
} hb_plane_slab;

typedef struct hb_plane_stack {
  double normal[3];
  hb_plane_slab *slabs; // by rising depth
  int64_t count;
  double least_gap; // 0 for one plane
  int64_t least_gap_count;
} hb_plane_stack;

// What else is known of the step between slices. Each is 0 if it is not.
typedef struct hb_step_hints {
  double stated;
  double usual; // that other stacks along the same normal show
  double last_resort;
  bool joins_runs; // a run of equal gaps is one of thicker slices, and not of empty ones
} hb_step_hints;

// Sorts the drawings, and takes those within `tolerance` as one plane. The normal is the caller's.
HB_EXTERN hb_status hb_find_planes(hb_context *context, hb_drawing *drawings, int64_t count,
                                   double tolerance, hb_plane_stack *stack);

// Sets `low` and `high`. `scan` may be null.
HB_EXTERN hb_status hb_find_slabs(hb_context *context, const hb_backdrop *scan,
                                  const hb_step_hints *hints, hb_plane_stack *stack);

// Whether the slabs are some of an even stack's. `step` is then that stack's, and otherwise one
// that is fine enough to sample them.
HB_EXTERN bool hb_slabs_are_even(const hb_plane_stack *stack, double *step);

// The unit normal of the slices across one of a grid's axes.
HB_EXTERN void hb_slice_normal(const hb_grid *grid, int axis, double normal[3]);

HB_EXTERN bool hb_are_parallel(const double one[3], const double other[3]);

// Moves samples a little, so that one on the border of two slabs falls the same way each time.
HB_EXTERN double hb_depth_bias(const hb_grid *grid);

#endif
