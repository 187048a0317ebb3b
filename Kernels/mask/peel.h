// Peeling a mask as far as its pieces, tunnels and cavities stay what they are.
//
// A voxel may go when the inside, joined by faces, and the outside, joined by corners, each form
// one piece around it (Bertrand, Pattern Recognition Letters 15, 1994). Voxels of one parity of
// x, y and z are no neighbours, so threads can peel them in any order.
#ifndef HAUBERK_MASK_PEEL_H
#define HAUBERK_MASK_PEEL_H

#include "mask/crop.h"

enum { HB_PEELABLE = 1, HB_ANCHORED = 2 };

// Clears the crop's peelable voxels, from the least of `depths` on. Its outermost layer is empty.
HB_EXTERN hb_status hb_peel(hb_context *context, const hb_crop *crop, const uint16_t *depths);

#endif
