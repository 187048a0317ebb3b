// A solid table, which is thick enough to pass for a part of the patient.
#ifndef HAUBERK_MASK_SLABS_H
#define HAUBERK_MASK_SLABS_H

#include "mask/pieces.h"

// As hb_pieces_keep() from `least` up, but of those lighter than the heaviest it also clears each
// that is far wider from side to side than it is thick. The slices lie across the axis `axial`.
HB_EXTERN hb_status hb_keep_all_but_slabs(hb_context *context, const hb_grid *grid, int axial,
                                          const hb_pieces *pieces, int64_t least);

#endif
