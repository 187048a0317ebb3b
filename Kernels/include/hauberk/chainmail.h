// 3D ChainMail: a model in which each link of a body gives only so far, and then drags the next.
#ifndef HAUBERK_CHAINMAIL_H
#define HAUBERK_CHAINMAIL_H

#include "hauberk/body.h"

#define HB_MOST_SWEEPS 10000000

// Holds a handle and prepares it for hb_body_drag(), which takes 24 bytes a voxel.
HB_API hb_status hb_body_grab(hb_body *body, const hb_handle *handle, int *number);

// hb_body_pull() and hb_body_drag(), for moves of `move_size` bytes each.
HB_API hb_status hb_body_pull_sized(hb_body *body, const hb_move *moves, size_t move_size,
                                    int move_count, hb_reach *reach);
HB_API hb_status hb_body_drag_sized(hb_body *body, const hb_move *moves, size_t move_size,
                                    int move_count, hb_reach *reach);

// Makes the moves together, and drags the rest of the tissue the least that keeps every link in
// bounds. Handles that are not named stay where they are. `reach` may be null.
static inline hb_status hb_body_pull(hb_body *body, const hb_move *moves, int move_count,
                                     hb_reach *reach) {
  return hb_body_pull_sized(body, moves, sizeof *moves, move_count, reach);
}

// The same result, bit for bit, in one pass over memory for each handle that moves. It allocates
// nothing, except to prepare a handle that was only held. After a cut, a detachment, a carving or a
// commit, the first drag takes as long as a grab.
static inline hb_status hb_body_drag(hb_body *body, const hb_move *moves, int move_count,
                                     hb_reach *reach) {
  return hb_body_drag_sized(body, moves, sizeof *moves, move_count, reach);
}

// Runs 0 to HB_MOST_SWEEPS red-black sweeps that lower the spring energy and keep every link in
// bounds.
HB_API hb_status hb_body_relax(hb_body *body, int sweeps);

// Finds the least spring energy that the links allow, to within 1 % of the pull at every element.
// The devices may differ within that. It borrows up to 210 bytes an element, and warns of overlap.
// A piece that nothing holds takes its rest shape, and keeps the displacement its elements share.
HB_API hb_status hb_body_settle(hb_body *body);

#endif
