// What makes a mask fit to print, for checked masks in host memory.
#ifndef HAUBERK_MASK_MEND_H
#define HAUBERK_MASK_MEND_H

#include "hauberk/mask.h"
#include "runtime/call.h"

// Lets a length of a whole number of voxels count as that, though the spacing was a float.
#define HB_STEP_SLACK 1e-4

// Refuses a length that is negative or over HB_MOST_MEND_VOXELS, and a wall thicker than the grid.
HB_EXTERN hb_status hb_check_mending(hb_context *context, const hb_grid *grid, double gap_mm,
                                     double wall_mm);

// Clears what lies outside the scan's patient, with `body`, or outside `within`, unless null.
HB_EXTERN hb_status hb_confine_mask(hb_context *context, const hb_volume *scan, bool body,
                                    const hb_volume *within, const hb_volume *mask);

// hb_mask_thicken() for the mask's hb_mask_field(), whose surface it places between the voxels.
HB_EXTERN hb_status hb_thicken_field(hb_context *context, const hb_volume *mask, double wall_mm,
                                     float *field);

#endif
