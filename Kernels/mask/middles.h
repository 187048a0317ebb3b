// Where a mask is thin.
#ifndef HAUBERK_MASK_MIDDLES_H
#define HAUBERK_MASK_MIDDLES_H

#include "mask/distance.h"

typedef struct hb_middles {
  hb_crop crop;        // inside are the middles, with room round them for balls of the wall
  uint16_t *distances; // room to measure in
} hb_middles;

// For a host mask, in scratch memory. A voxel is thick enough where all that `fits` reaches from it
// is inside; that is `spare` voxels more than the wall needs. This takes the present call's
// progress up to 0.8.
HB_EXTERN hb_status hb_find_middles(hb_context *context, const hb_volume *mask, double wall_mm,
                                    const hb_ruler *fits, double spare, hb_middles *middles);

#endif
