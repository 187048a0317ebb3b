// Slabs: the slices of one acquisition, which make up a phase alone or with others.
#ifndef HAUBERK_SLICES_SLABS_H
#define HAUBERK_SLICES_SLABS_H

#include "slices/places.h"

typedef struct hb_phasing {
  const hb_slice *slices;
  int64_t *phases; // of each of those
  int64_t count;   // of the phases so far
  double near;     // slices that are no further apart lie at one place
  bool is_guess;   // a slice that is missing from one phase could be taken from the next
} hb_phasing;

// Takes slices that are sorted by their slab's key, and sorts them by their phase. That is -1 for
// those that an earlier slab covers.
HB_EXTERN hb_status hb_join_slabs(hb_context *context, hb_phasing *phasing, hb_placed *placed,
                                  int64_t count);

#endif
