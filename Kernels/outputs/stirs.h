// Where tissue has stirred, as two bits for each voxel of the raster's region. From these, 32
// voxels at once learn how far it is to the nearest such voxel in each of the six ways along the
// axes.
#ifndef HAUBERK_OUTPUTS_STIRS_H
#define HAUBERK_OUTPUTS_STIRS_H

#include "outputs/raster.h"

// Of 32 voxels in a row: in the low half those with a claim, and in the high half those and the
// ones whose tissue has departed.
typedef uint64_t hb_stir;
#define HB_STIR_VOXELS 32

// No margin is wider.
#define HB_SIGHT_BITS 3
#define HB_FURTHEST_SIGHT (1 << HB_SIGHT_BITS)

typedef struct hb_stirs {
  hb_box box; // as the region's, but x counts the stirs of a row
  hb_stir *bits;
} hb_stirs;

HB_SHARED hb_box hb_stirs_of(const hb_box *region) {
  hb_box box = *region;
  box.from[0] = 0;
  box.to[0] = (int)hb_divide_up(hb_box_size(region, 0), HB_STIR_VOXELS);
  return box;
}

HB_SHARED hb_stir *hb_stir_at(const hb_stirs *stirs, const int stir[3]) {
  return stirs->bits + hb_box_index(&stirs->box, stir);
}

// What each bit of a stir sees one way, within the margin. The ways are down and up each axis.
typedef struct hb_sight {
  hb_stir any;
  hb_stir steps[HB_SIGHT_BITS]; // to the nearest, less one: a binary digit in each
} hb_sight;

HB_SHARED int hb_steps_seen(const hb_sight *sight, int bit) {
  int steps = 1;
  HB_UNROLL
  for (int digit = 0; digit < HB_SIGHT_BITS; ++digit) {
    steps += (int)(sight->steps[digit] >> bit & 1) << digit;
  }
  return steps;
}

// The bits of the voxels that lie `steps` one way from a stir's own.
HB_SHARED hb_stir hb_stir_beyond(const hb_stirs *stirs, const int stir[3], const hb_stir *own,
                                 int way, int steps) {
  const hb_box *box = &stirs->box;
  const int axis = way / 2;
  const int by = (way % 2 == 0 ? -1 : 1) * (axis == 0 ? 1 : steps);
  const int64_t stride =
      (int64_t)(axis > 0 ? box->to[0] : 1) * (axis > 1 ? hb_box_size(box, 1) : 1);
  const bool exists =
      way % 2 == 0 ? stir[axis] + by >= box->from[axis] : stir[axis] + by < box->to[axis];
  const hb_stir other = exists ? own[by * stride] : 0;
  const hb_stir ends = (((hb_stir)1 << steps) - 1) * 0x100000001U; // each half's lowest bits
  const int rest = HB_STIR_VOXELS - steps;
  return axis > 0   ? other
         : way == 0 ? (*own << steps & ~ends) | (other >> rest & ends)
                    : (*own & ~ends) >> steps | (other & ends) << rest;
}

// Gives the voxels with no claim that see one, or that see anything and have not stirred
// themselves.
HB_SHARED uint32_t hb_look_around(const hb_raster *raster, const hb_stirs *stirs, const int stir[3],
                                  hb_sight sights[6]) {
  const hb_stir *own = hb_stir_at(stirs, stir);
  if ((uint32_t)~*own == 0) {
    return 0;
  }
  hb_stir any = 0;
  HB_UNROLL
  for (int way = 0; way < 6; ++way) {
    hb_sight sight = {0, {0, 0, 0}};
    HB_SHORT_LOOP
    for (int steps = 1; steps <= raster->margin[way / 2]; ++steps) {
      const hb_stir seen = hb_stir_beyond(stirs, stir, own, way, steps);
      HB_UNROLL
      for (int digit = 0; digit < HB_SIGHT_BITS; ++digit) {
        sight.steps[digit] |= ((steps - 1) >> digit & 1) != 0 ? seen & ~sight.any : 0;
      }
      sight.any |= seen;
    }
    sights[way] = sight;
    any |= sight.any;
  }
  const int length = hb_box_size(&raster->region, 0) - HB_STIR_VOXELS * stir[0];
  const uint32_t within = length < HB_STIR_VOXELS ? (1U << length) - 1 : ~0U;
  return (uint32_t)((any | (any & ~*own) >> HB_STIR_VOXELS) & ~*own) & within;
}

#endif
