// Which element of a coarse lattice each of the scan's voxels moves with: its owner.
//
// An element is one piece of tissue, but its block of voxels may hold two: an arm and the trunk, or
// an organ and the bed from which it was detached. The voxels of the other piece are strays. Each
// is owned by a nearby element of its own piece, and the outputs move it with that one.
#ifndef HAUBERK_TISSUE_OWNERS_H
#define HAUBERK_TISSUE_OWNERS_H

#include "math/box.h"
#include "tissue/lattice.h"

// An owner is at most this many elements from a voxel's block, along each axis.
#define HB_OWNER_REACH 2
#define HB_OWNER_SPAN (2 * HB_OWNER_REACH + 1)

// A voxel's code. Its low bits are one of these three, or else give the way to a stray's owner.
#define HB_NO_TISSUE 0U
#define HB_AT_HOME 63U // its block's element owns it
#define HB_ORPHAN 127U // only while owners are being found
#define HB_OWNER_BITS 0x7fU
#define HB_FIXED_VOXEL 0x80U

#define HB_NO_OWNER (-1)

typedef enum hb_filling {
  HB_PLAIN,   // all of a block's voxels are at home, or none is tissue
  HB_PARTIAL, // some are no tissue
  HB_MIXED    // some may be strays
} hb_filling;

typedef struct hb_stray {
  int64_t owner; // its index on the lattice
  int voxel[3];
} hb_stray;

// All zeros when the elements are voxels.
typedef struct hb_owners {
  int size[3];       // of the scan
  int side[3];       // of a block
  uint8_t *codes;    // for each voxel
  uint8_t *fillings; // an hb_filling for each element
  hb_stray *strays;  // in the order of their owners
  int64_t stray_count;
} hb_owners;

// A body's owners in host memory. hb_body_shape() has them in the body's own.
HB_EXTERN const hb_owners *hb_host_owners(const hb_body *body);

// The first of the strays that an element owns, or else of those after it; on the host.
HB_EXTERN const hb_stray *hb_first_stray(const hb_owners *owners, int64_t owner);

HB_SHARED bool hb_has_owners(const hb_owners *owners) { return owners->codes != NULL; }

HB_SHARED uint8_t *hb_code_of(const hb_owners *owners, const int voxel[3]) {
  return owners->codes + hb_voxel_index(owners->size, voxel);
}

HB_SHARED bool hb_is_in_scan(const hb_owners *owners, const int voxel[3]) {
  return ((unsigned)voxel[0] < (unsigned)owners->size[0]) &
         ((unsigned)voxel[1] < (unsigned)owners->size[1]) &
         ((unsigned)voxel[2] < (unsigned)owners->size[2]);
}

// The voxels of an element's block that are in the scan.
HB_SHARED hb_box hb_block_at(const hb_owners *owners, const int at[3]) {
  hb_box box;
  for (int axis = 0; axis < 3; ++axis) {
    box.from[axis] = at[axis] * owners->side[axis];
    box.to[axis] = HB_MIN(box.from[axis] + owners->side[axis], owners->size[axis]);
  }
  return box;
}

// Writes the place of the owner that `code` gives to a voxel.
HB_SHARED void hb_owner_place(const hb_owners *owners, const int voxel[3], unsigned code,
                              int at[3]) {
  HB_ASSERT((code & HB_OWNER_BITS) != HB_NO_TISSUE && (code & HB_OWNER_BITS) != HB_ORPHAN);
  unsigned way = (code & HB_OWNER_BITS) - 1;
  for (int axis = 0; axis < 3; ++axis, way /= HB_OWNER_SPAN) {
    at[axis] = voxel[axis] / owners->side[axis] + (int)(way % HB_OWNER_SPAN) - HB_OWNER_REACH;
  }
}

HB_SHARED int64_t hb_element_at(const hb_lattice *lattice, const int at[3]) {
  return hb_lattice_index(lattice, at[0], at[1], at[2]);
}

// A voxel's centre, as a continuous index of the lattice.
HB_SHARED double hb_voxel_on_lattice(const hb_owners *owners, int axis, int voxel) {
  return (voxel + 0.5) / owners->side[axis] - 0.5;
}

// The owner of a voxel in the block of the element `at`, which becomes the owner's place.
HB_SHARED int64_t hb_owner_of(const hb_lattice *lattice, const hb_owners *owners,
                              const int voxel[3], int at[3]) {
  const unsigned code = *hb_code_of(owners, voxel);
  if (code == HB_NO_TISSUE) {
    return HB_NO_OWNER;
  }
  if ((code & HB_OWNER_BITS) != HB_AT_HOME) {
    hb_owner_place(owners, voxel, code, at);
  }
  return hb_element_at(lattice, at);
}

// The element that the tissue scanned at a continuous index of the lattice moves with, and its
// place; or HB_NO_OWNER where there never was tissue. That element may have been carved.
HB_SHARED int64_t hb_owner_at(const hb_lattice *lattice, const hb_owners *owners,
                              const double place[3], int at[3]) {
  for (int axis = 0; axis < 3; ++axis) {
    const double raised = place[axis] + 0.5;
    if (!(raised >= 0 && raised < lattice->size[axis])) {
      return HB_NO_OWNER;
    }
    at[axis] = (int)raised;
  }
  const int64_t index = hb_element_at(lattice, at);
  if (!hb_has_owners(owners) || owners->fillings[index] == HB_PLAIN) {
    return (lattice->elements[index] & HB_MATERIAL_BITS) != HB_EMPTY ? index : HB_NO_OWNER;
  }
  int voxel[3];
  for (int axis = 0; axis < 3; ++axis) { // the last block may reach beyond the scan
    voxel[axis] = HB_MIN((int)((place[axis] + 0.5) * owners->side[axis]), owners->size[axis] - 1);
  }
  return hb_owner_of(lattice, owners, voxel, at);
}

#endif
