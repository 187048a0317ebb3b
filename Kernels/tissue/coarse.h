// Making and changing the elements of a coarse lattice, and the owners of its voxels (owners.h).
// All of it is done on the host.
#ifndef HAUBERK_TISSUE_COARSE_H
#define HAUBERK_TISSUE_COARSE_H

#include "tissue/selection.h"

// The lattice, with the host's elements.
static inline hb_lattice hb_host_lattice(const hb_body *body) {
  hb_lattice lattice = body->lattice;
  lattice.elements = body->host_elements;
  return lattice;
}

// Writes the place across one of six faces: down and then up each axis in turn.
static inline void hb_step_across(const int from[3], int face, int to[3]) {
  for (int axis = 0; axis < 3; ++axis) {
    to[axis] = from[axis] + (axis != face / 2 ? 0 : face % 2 == 0 ? -1 : 1);
  }
}

static inline void hb_set_owner(uint8_t *code, unsigned owner) {
  *code = (uint8_t)((*code & HB_FIXED_VOXEL) | owner);
}

// A value for each block, in host scratch, in the order of the body's grid.
typedef struct hb_seats {
  uint8_t *numbers; // its material, or 0
  uint8_t *fixed;   // whether the fixed mask covers any of its tissue; null with no mask
} hb_seats;

// Decides what each element is (seats.c), and starts the `owners`. The voxels' material
// `numbers` become their codes. `fixed` is a byte for each voxel, or null.
HB_EXTERN hb_status hb_seat_elements(hb_body *body, uint8_t *numbers, const uint8_t *fixed,
                                     hb_seats *seats, hb_owners *owners);

// Leaves only the links that voxels make, and finds owners for the orphans (gaps.c).
HB_EXTERN hb_status hb_part_at_gaps(hb_body *body, const hb_owners *owners);

// Orphans and strays, and finding owners for them (adopt.c).
typedef struct hb_adoption {
  hb_context *context;
  hb_lattice lattice;
  hb_owners owners;
  const uint8_t *groups; // for each voxel; or null when all tissue is one group
  bool sends_home;       // an orphan whose neighbours' owners are out of reach
  hb_stray *loose;       // in host scratch; the owners are not set
  int64_t loose_count;
} hb_adoption;

// Lists the orphans and strays anew.
HB_EXTERN hb_status hb_list_loose(hb_adoption *work);

// Layer by layer, gives each orphan the nearest owner of the voxels of its group that it touches.
HB_EXTERN hb_status hb_adopt(const hb_adoption *work);

// Offers an element to a voxel, which takes it if it can and it is nearer than the best so far.
typedef struct hb_offer {
  unsigned owner; // as a code
  double distance;
} hb_offer;
HB_EXTERN void hb_make_offer(const hb_adoption *work, const int voxel[3], const int at[3],
                             hb_offer *best);

// Gives each element the group that it is to hold or detach with, from a group for each voxel
// (groups.c). `count` is how many there are besides 0. With `touches` an element is in the one
// group if any of its voxels is.
HB_EXTERN hb_status hb_group_elements(hb_body *body, const hb_selection *groups, int count,
                                      bool touches);

// Makes owners, in scratch, under which each voxel has an element of its own group, wherever there
// is one in reach. Counts the voxels of groups other than 0 that have none.
HB_EXTERN hb_status hb_own_by_group(hb_body *body, const hb_selection *groups, hb_ownership *made,
                                    int64_t *unparted);

// The life of a body's owners (ownership.c).

// Completes owners whose codes and fillings are in host scratch: lists the strays, and copies all
// to the body's memory.
HB_EXTERN hb_status hb_finish_owners(hb_body *body, hb_ownership *made);

// Makes finished owners the body's. It keeps its first ones, for hb_restore_owners().
HB_EXTERN void hb_take_owners(hb_body *body, const hb_ownership *made);
HB_EXTERN void hb_restore_owners(hb_body *body);

// For a body that has left the card.
HB_EXTERN void hb_owners_to_host(hb_body *body);
HB_EXTERN void hb_drop_owners(hb_body *body);

// Writes a place in an element's own tissue: its centre, or if that is air or another's, the centre
// of its voxel that is nearest to `near`. Both are continuous indices of the lattice.
HB_EXTERN void hb_find_tissue_of(const hb_body *body, int64_t index, const double near[3],
                                 double place[3]);

#endif
