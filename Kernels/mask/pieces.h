// The face-connected pieces of a mask of bits, and what they weigh.
//
// A piece's weight is the number of its voxels that are also set in `weighed`: the mask itself
// gives sizes, the core finds the patient, and the frame of a slice finds what is open to the air.
#ifndef HAUBERK_MASK_PIECES_H
#define HAUBERK_MASK_PIECES_H

#include "mask/bits.h"

typedef struct hb_pieces {
  hb_bits bits;
  const uint64_t *weighed; // laid out like the bits
  int64_t *first_runs;     // the number of each row's first run, and then the count of runs
  int64_t *runs;           // an earlier run of the same piece, or -1 minus the piece's weight
  int64_t heaviest;
} hb_pieces;

// Finds the pieces of `bits` on all threads, in scratch memory.
HB_EXTERN hb_status hb_pieces_find(hb_context *context, const hb_bits *bits,
                                   const uint64_t *weighed, hb_pieces *pieces);

// Gives no weight to each piece whose weight is under one part in `parts` of its weight in `whole`:
// the pieces of the same bits, weighed otherwise.
HB_EXTERN void hb_pieces_require_share(const hb_pieces *pieces, const hb_pieces *whole,
                                       double parts);

// Whether any piece weighs from `least` to `most`.
HB_EXTERN bool hb_pieces_any(const hb_pieces *pieces, int64_t least, int64_t most);

// Clears from the bits every piece whose weight is not from `least` to `most`.
HB_EXTERN void hb_pieces_keep(const hb_context *context, const hb_pieces *pieces, int64_t least,
                              int64_t most);

// Leaves in one slice only its pieces that weigh up to `most`, on the calling thread. `workspace`
// has hb_pieces_workspace() entries.
HB_EXTERN void hb_pieces_keep_light(const hb_bits *slice, const uint64_t *weighed, int64_t most,
                                    bool simd, int64_t *workspace);

static inline int64_t hb_pieces_workspace(const hb_bits *slice) {
  return slice->size[1] + 1 + slice->size[1] * hb_divide_up(slice->size[0], 2);
}

#endif
