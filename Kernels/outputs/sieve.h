// Which of a hexahedron's voxels it draws, on a coarse lattice.
//
// Its elements draw only the tissue that they own (owners.h), so the air and the strays in their
// blocks are left as they would be on a lattice of voxels. Displacement between centres reaches
// into a fixed element's block, so they also spare the fixed voxels there.
#ifndef HAUBERK_OUTPUTS_SIEVE_H
#define HAUBERK_OUTPUTS_SIEVE_H

#include "outputs/raster.h"
#include "runtime/word.h"
#include "tissue/window.h"

// A point this near to the border between two voxels is in both, as a part of a voxel.
#define HB_BORDER 2e-3F

typedef struct hb_sieve {
  uint32_t kin;      // the elements whose voxels are drawn, in a window; 0 to draw all
  bool spares_fixed; // voxels
} hb_sieve;

HB_SHARED hb_sieve hb_no_sieve(void) {
  const hb_sieve sieve = {0, false};
  return sieve;
}

// For some of the elements in the window around `at`. `always` has them sieved even when their own
// blocks hold nothing else.
HB_SHARED hb_sieve hb_sieve_of(const hb_shape *shape, const int at[3], uint32_t kin, bool always) {
  const int64_t centre = hb_element_at(&shape->lattice, at);
  unsigned fillings = HB_PLAIN;
  unsigned flags = 0;
  for (uint32_t left = kin; left != 0; left &= left - 1) {
    const int64_t index = hb_window_index(&shape->lattice, centre, hb_lowest_bit(left));
    fillings |= shape->owners.fillings[index];
    flags |= shape->lattice.elements[index];
  }
  const hb_sieve sieve = {always || fillings != HB_PLAIN ? kin : 0, (flags & HB_FIXED) != 0};
  return sieve;
}

HB_SHARED hb_sieve hb_sieve_of_element(const hb_shape *shape, const int at[3]) {
  return hb_has_owners(&shape->owners) ? hb_sieve_of(shape, at, 1U << HB_WINDOW_CENTRE, false)
                                       : hb_no_sieve();
}

// For some corners of the cell that reaches from `at` as `toward` says.
HB_SHARED hb_sieve hb_sieve_of_cell(const hb_shape *shape, const int at[3], const int toward[3],
                                    unsigned corners) {
  uint32_t kin = 0;
  HB_UNROLL
  for (int corner = 0; corner < 8; ++corner) {
    int bit = HB_WINDOW_CENTRE;
    for (int axis = 0; axis < 3; ++axis) {
      bit += (corner >> axis & 1) * toward[axis] * hb_window_stride(axis);
    }
    kin |= (uint32_t)hb_has_corner(corners, corner) << bit;
  }
  return hb_sieve_of(shape, at, kin, false);
}

HB_SHARED bool hb_is_kin(const hb_owners *owners, const int at[3], uint32_t kin,
                         const int voxel[3]) {
  const unsigned code = *hb_code_of(owners, voxel);
  if (code == HB_NO_TISSUE) {
    return false;
  }
  int owner[3];
  hb_owner_place(owners, voxel, code, owner);
  int bit = HB_WINDOW_CENTRE;
  bool near = true;
  for (int axis = 0; axis < 3; ++axis) {
    near &= (unsigned)(owner[axis] - at[axis] + 1) <= 2;
    bit += (owner[axis] - at[axis]) * hb_window_stride(axis);
  }
  return near && (kin >> bit & 1U) != 0;
}

// Whether the tissue at `from`, in elements from the centre of `at`, belongs to some of its window.
HB_SHARED bool hb_comes_from_kin(const hb_owners *owners, const int at[3], uint32_t kin,
                                 const float from[3]) {
  int low[3];
  unsigned ties = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const float within = (from[axis] + 0.5F) * (float)owners->side[axis];
    const int first = at[axis] * owners->side[axis];
    const int last = owners->size[axis] - 1;
    low[axis] = HB_CLAMP(first + (int)floorf(within - HB_BORDER), 0, last);
    ties |= (unsigned)(low[axis] < last && first + (int)floorf(within + HB_BORDER) > low[axis])
            << axis;
  }
  for (unsigned steps = ties;; steps = (steps - 1) & ties) {
    const int voxel[3] = {low[0] + (int)(steps & 1), low[1] + (int)(steps >> 1 & 1),
                          low[2] + (int)(steps >> 2)};
    if (hb_is_kin(owners, at, kin, voxel)) {
      return true;
    }
    if (steps == 0) {
      return false;
    }
  }
}

// Whether a voxel of the raster lies in one of the scan's that is fixed.
HB_SHARED bool hb_lies_in_fixed(const hb_raster *raster, const int voxel[3]) {
  const hb_owners *owners = &raster->shape.owners;
  const hb_lattice *lattice = &raster->shape.lattice;
  const hb_lattice_point point = hb_centre_on_lattice(raster, voxel);
  int at[3];
  int scanned[3];
  for (int axis = 0; axis < 3; ++axis) {
    scanned[axis] = hb_scanned_at(owners, axis, point.places[axis]);
  }
  return hb_element_of(lattice, &point, at) && hb_is_in_scan(owners, scanned) &&
         (*hb_code_of(owners, scanned) & HB_FIXED_VOXEL) != 0 &&
         hb_is_tissue(lattice->elements[hb_owner_of(lattice, owners, scanned, at)]);
}

// Whether tissue from `from`, as above, may claim a voxel of the raster.
HB_SHARED bool hb_passes(const hb_raster *raster, const hb_sieve *sieve, const int at[3],
                         const float from[3], const int voxel[3]) {
  return (sieve->kin == 0 || hb_comes_from_kin(&raster->shape.owners, at, sieve->kin, from)) &&
         !(sieve->spares_fixed && hb_lies_in_fixed(raster, voxel));
}

#endif
