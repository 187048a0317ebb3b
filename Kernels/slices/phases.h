// The phases of slices that have one size, spacing and orientation.
#ifndef HAUBERK_SLICES_PHASES_H
#define HAUBERK_SLICES_PHASES_H

#include "slices/slabs.h"

// Adds the phases of sorted slices, and leaves them in any order.
HB_EXTERN hb_status hb_find_phases(hb_context *context, hb_phasing *phasing, hb_placed *placed,
                                   int64_t count);

#endif
