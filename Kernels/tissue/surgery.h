// The steps (runtime/fold.h) that remove links and elements. Each element changes only its own
// bits, and both ends of a link decide alike.
#ifndef HAUBERK_TISSUE_SURGERY_H
#define HAUBERK_TISSUE_SURGERY_H

#include "math/geometry.h"
#include "runtime/fold.h"
#include "tissue/owners.h"

#include <math.h>

// Over a box: counts the elements that lose a link.
typedef struct hb_cut_links_step {
  hb_lattice lattice;
  hb_box box;
  hb_affine to_disc; // from indices to millimetres from the disc's centre
  double normal[3];  // of unit length
  double radius;
  double per_unit[3];  // indices for each unit of displacement; 0 for a cut in the scan
  double longest_link; // in mm; infinite in the deformed shape
} hb_cut_links_step;

// Writes the element's position, and gives its height above the plane. An element in the plane
// counts as just below it, however the geometry rounds.
HB_SHARED double hb_height_of(const hb_cut_links_step *step, int64_t index, const double place[3],
                              double position[3]) {
  double moved[3];
  for (int axis = 0; axis < 3; ++axis) {
    const double per_unit = step->per_unit[axis];
    moved[axis] = place[axis] +
                  (per_unit > 0 ? per_unit * hb_lattice_offset(&step->lattice, axis, index) : 0);
  }
  hb_affine_point(&step->to_disc, moved, position);
  const double *normal = step->normal;
  return position[0] * normal[0] + position[1] * normal[1] + position[2] * normal[2] -
         step->lattice.unit / 4;
}

HB_SHARED hb_tally hb_cut_links(const hb_cut_links_step *step, int64_t number) {
  const hb_lattice *lattice = &step->lattice;
  int at[3];
  hb_box_voxel(&step->box, number, at);
  const int64_t index = hb_element_at(lattice, at);
  const hb_element element = lattice->elements[index];
  if ((element & HB_LINK_BITS) == 0) {
    return hb_tally_of(0, 0);
  }
  const double place[3] = {(double)at[0], (double)at[1], (double)at[2]};
  double own[3];
  const double height = hb_height_of(step, index, place, own);
  unsigned removed = 0;
  for (int face = 0; face < 6 && fabs(height) <= step->longest_link; ++face) {
    const unsigned link = HB_LINK_DOWN(0) << face;
    const int way = face % 2 == 0 ? -1 : 1;
    if ((element & link) == 0) {
      continue;
    }
    double next[3] = {place[0], place[1], place[2]};
    double other[3];
    next[face / 2] += way;
    const double other_height =
        hb_height_of(step, index + way * lattice->stride[face / 2], next, other);
    if ((height > 0) != (other_height > 0)) {
      double distance2 = 0;
      for (int row = 0; row < 3; ++row) { // from the other end, both signs change
        const double crossing =
            (other[row] * height - own[row] * other_height) / (height - other_height);
        distance2 += crossing * crossing;
      }
      removed |= distance2 <= step->radius * step->radius ? link : 0;
    }
  }
  if (removed != 0) {
    lattice->elements[index] = (hb_element)(element & ~removed);
  }
  return hb_tally_of(removed != 0, 0);
}

// Over a box: removes the links between groups; when carving, the grouped elements too.
typedef struct hb_separate_step {
  hb_lattice lattice;
  hb_box box;
  const uint8_t *groups; // from the element `first` on
  int64_t first;
  bool carves;
} hb_separate_step;

HB_SHARED void hb_separate(const hb_separate_step *step, int64_t number) {
  const hb_lattice *lattice = &step->lattice;
  int at[3];
  hb_box_voxel(&step->box, number, at);
  const int64_t index = hb_element_at(lattice, at);
  const uint8_t *group = step->groups + (index - step->first);
  unsigned element = lattice->elements[index];
  for (int face = 0; face < 6; ++face) {
    const unsigned link = HB_LINK_DOWN(0) << face;
    const int64_t stride = lattice->stride[face / 2];
    if ((element & link) != 0 && group[face % 2 == 0 ? -stride : stride] != *group) {
      element &= ~link;
    }
  }
  if (step->carves && *group != 0) {
    element = HB_CARVED;
    lattice->u[0][index] = lattice->u[1][index] = lattice->u[2][index] = 0;
    if (lattice->rest[0] != NULL) {
      lattice->rest[0][index] = lattice->rest[1][index] = lattice->rest[2][index] = 0;
    }
  }
  lattice->elements[index] = (hb_element)element;
}

HB_DECLARE_FOLD(hb_cut_links)
HB_DECLARE_MAP(hb_separate)

#endif
