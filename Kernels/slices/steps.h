// The steps between sorted slices: whether they are even, whether one is a hole, and which a grid
// should have. `rounding` is how far the rounding of positions can change a step.
#ifndef HAUBERK_SLICES_STEPS_H
#define HAUBERK_SLICES_STEPS_H

#include "slices/places.h"

// The step of two or more evenly spaced slices, or else 0.
HB_EXTERN double hb_even_step(const hb_placed *placed, int64_t count, double rounding);

// Fails where uneven slices lack some, as against changing their step on purpose.
HB_EXTERN hb_status hb_check_whole(hb_context *context, const hb_placed *placed, int64_t count,
                                   double rounding);

// The step for uneven slices, and a height that the grid should pass through.
HB_EXTERN hb_status hb_fine_step(hb_context *context, const hb_placed *placed, int64_t count,
                                 double rounding, double *step, double *anchor);

#endif
