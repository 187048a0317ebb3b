// The phases of slices that have one size, spacing and orientation.
#ifndef HAUBERK_SLICES_PHASES_H
#define HAUBERK_SLICES_PHASES_H

#include "slices/places.h"

typedef struct hb_phasing {
  const hb_slice *slices;
  int64_t *phases; // of each of those
  int64_t count;   // of the phases so far
  double near;     // slices that are no further apart lie at one place
  bool is_guess;   // a slice that is missing from one phase could be taken from the next
} hb_phasing;

// Adds the phases of sorted slices, and leaves them in any order.
HB_EXTERN hb_status hb_find_phases(hb_context *context, hb_phasing *phasing, hb_placed *placed,
                                   int64_t count);

#endif
