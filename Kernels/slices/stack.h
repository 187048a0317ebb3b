// How one phase's slices lie on their grid.
#ifndef HAUBERK_SLICES_STACK_H
#define HAUBERK_SLICES_STACK_H

#include "slices/places.h"

typedef struct hb_stack_plan {
  hb_stack stack;
  hb_placed *placed;    // sorted
  double (*corners)[3]; // for each of those, the grid's continuous index of its first pixel
} hb_stack_plan;

// Its arrays are scratch memory.
HB_EXTERN hb_status hb_plan_stack(hb_context *context, const hb_slice *slices, int64_t count,
                                  hb_stack_plan *plan);

#endif
