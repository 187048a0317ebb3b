// Claims the voxels that a hexahedron covers: one by one on the card, and in lanes on the CPU.
#ifndef HAUBERK_OUTPUTS_CAST_H
#define HAUBERK_OUTPUTS_CAST_H

#include "outputs/mould.h"
#include "outputs/sieve.h"
#include "runtime/atomic.h"

// A hexahedron's tissue, where it was scanned.
typedef struct hb_solid {
  int at[3];        // the element at vertex 0
  float lead[3];    // from its centre to vertex 0, along each axis
  float side[3];    // along the lattice's axes, and signed
  unsigned octants; // the vertices whose octants are drawn
  hb_sieve sieve;
} hb_solid;

HB_SHARED hb_claim hb_claim_of(const int parts[3]) {
  return (hb_claim)parts[0] | (hb_claim)parts[1] << HB_CLAIM_BITS |
         (hb_claim)parts[2] << 2 * HB_CLAIM_BITS;
}

HB_SHARED bool hb_is_drawn_whole(const hb_solid *solid) {
  return solid->octants == HB_ALL_CORNERS && solid->sieve.kin == 0 && !solid->sieve.spares_fixed;
}

// Whether a point of the cube is drawn, at a voxel.
HB_SHARED bool hb_is_drawn(const hb_raster *raster, const hb_solid *solid, const float s[3],
                           const int voxel[3]) {
  if (hb_is_drawn_whole(solid)) {
    return true;
  }
  unsigned octants = solid->octants;
  float from[3];
  for (int axis = 0; axis < 3; ++axis) {
    octants &= (s[axis] <= HB_SEAM ? hb_near_face(axis) : 0) |
               (s[axis] >= -HB_SEAM ? ~hb_near_face(axis) : 0);
    from[axis] = solid->lead[axis] + solid->side[axis] * (s[axis] + 0.5F);
  }
  return octants != 0 && hb_passes(raster, &solid->sieve, solid->at, from, voxel);
}

// Steps through a box in one loop, rather than three, which keeps the threads of a warp together.
HB_SHARED void hb_step_within(const hb_box *box, int at[3]) {
  const bool ends_row = at[0] + 1 == box->to[0];
  const bool ends_slice = ends_row && at[1] + 1 == box->to[1];
  at[0] = ends_row ? box->from[0] : at[0] + 1;
  at[1] = ends_slice ? box->from[1] : at[1] + ends_row;
  at[2] += ends_slice;
}

// `box` is from the setting's origin, and not empty. `rank` is added to each claim.
HB_SHARED void hb_cast_singly(const hb_raster *raster, const hb_setting *setting,
                              const hb_solid *solid, const hb_mould *mould, const hb_box *box,
                              hb_claim rank) {
  int at[3] = {box->from[0], box->from[1], box->from[2]};
  for (; at[2] < box->to[2]; hb_step_within(box, at)) {
    float place[3] = {0, 0, 0};
    float target[3] = {0, 0, 0};
    for (; at[2] < box->to[2]; hb_step_within(box, at)) { // so that a warp's threads all solve
      for (int row = 0; row < 3; ++row) {
        place[row] = (float)at[row];
      }
      if (hb_aim(mould, place, target) != 0) {
        break;
      }
    }
    if (at[2] == box->to[2]) {
      return;
    }
    float s[3];
    int verdict = hb_guess(mould, target, s);
    for (int step = 0; step < HB_MOST_NEWTON_STEPS && verdict == HB_UNSURE; ++step) {
      verdict = hb_improve(mould, target, s);
    }
    const int voxel[3] = {setting->origin[0] + at[0], setting->origin[1] + at[1],
                          setting->origin[2] + at[2]};
    if (verdict == HB_FOUND && hb_is_drawn(raster, solid, s, voxel)) {
      int parts[3];
      hb_way_back(mould, setting, raster->fraction_bits, place, s, parts);
      hb_raise_wide_to(hb_claim_at(raster, voxel), rank | hb_claim_of(parts));
    }
  }
}

// The same claims, several at a time, for the CPU.
HB_EXTERN void hb_cast_in_lanes(const hb_raster *raster, const hb_setting *setting,
                                const hb_solid *solid, const hb_mould *mould, const hb_box *box,
                                hb_claim rank);

HB_SHARED void hb_cast(const hb_raster *raster, const hb_setting *setting, const hb_solid *solid,
                       const hb_mould *mould, const hb_box *box, hb_claim rank) {
#ifndef __CUDACC__
  const int fewest_for_lanes = 6;
  if (hb_box_voxels(box) >= fewest_for_lanes) {
    hb_cast_in_lanes(raster, setting, solid, mould, box, rank);
    return;
  }
#endif
  hb_cast_singly(raster, setting, solid, mould, box, rank);
}

#endif
