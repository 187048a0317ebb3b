// The CPU's work on tiles. tiles_portable.c and tiles_simd.c each compile it for their lanes.
#ifndef HAUBERK_CHAINMAIL_TILES_H
#define HAUBERK_CHAINMAIL_TILES_H

#include "chainmail/state.h"

// What a visit reports: a bit for each face whose neighbour must follow, and this.
#define HB_TILE_CHANGED (1U << 6)

typedef struct hb_tile_kernels {
  unsigned (*visit)(const hb_chainmail *mail, const hb_wave_field *field, const hb_tile *tile);

  // Relaxes the elements of one colour in up to 64 tiles along x, and tells in which any moved.
  // The second is for a body that has a rest shape.
  uint64_t (*relax[2])(const hb_chainmail *mail, const hb_tile *first, uint64_t awake, int colour);
} hb_tile_kernels;

HB_EXTERN const hb_tile_kernels hb_tiles_portable;
HB_EXTERN const hb_tile_kernels hb_tiles_simd;

#if HB_AVX2 || HB_NEON
#define HB_TILE_KERNELS(context) (hb_has_simd(context) ? &hb_tiles_simd : &hb_tiles_portable)
#else
#define HB_TILE_KERNELS(context) (&hb_tiles_portable)
#endif

#endif
