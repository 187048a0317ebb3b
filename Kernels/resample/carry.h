// Carrying one point. It takes the trilinear mean of the corners of its cell that are grouped with
// the nearest, so it follows its own side of a cut, and empty corners do not hold the skin back.
// Its normal turns by the same mean of those corners' gradients, which are taken along their links.
#ifndef HAUBERK_RESAMPLE_CARRY_H
#define HAUBERK_RESAMPLE_CARRY_H

#include "resample/cell.h"
#include "runtime/call.h"
#include "runtime/geometry.h"
#include "runtime/word.h"

#include <math.h>

// A point follows tissue from this many elements away: as far as a handle snaps.
#define HB_CARRY_REACH 2

// A surface's vertices lie on the lattice's edges but for rounding. Corners this much lighter than
// the nearest are not worth reading.
#define HB_LEAST_WEIGHT 1e-4F

typedef struct hb_carrier {
  hb_lattice lattice;
  hb_affine to_lattice;  // from physical points
  hb_matrix to_physical; // from offsets to millimetres
  hb_matrix normal_in;   // from physical normals to normals on the lattice
  hb_matrix normal_out;  // and back
  float per_unit[3];     // elements in one unit of an offset
  const float *points;
  const float *normals; // null to leave the normals out
  float *moved_points;
  float *moved_normals;
} hb_carrier;

// Weighted sums over the elements that a point follows, in units.
typedef struct hb_blend {
  float weight;
  float offset[3];
  float slope_weight[3]; // of the elements that have a link along each axis
  float slope[3][3];     // the change in each component along each axis
} hb_blend;

HB_SHARED void hb_blend_add(const hb_carrier *carrier, int64_t index, float weight,
                            hb_blend *blend) {
  const hb_lattice *lattice = &carrier->lattice;
  blend->weight += weight;
  for (int component = 0; component < 3; ++component) {
    blend->offset[component] += weight * (float)hb_lattice_offset(lattice, component, index);
  }
  if (carrier->normals == NULL) {
    return;
  }
  const hb_element element = lattice->elements[index];
  HB_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const bool down = (element & HB_LINK_DOWN(axis)) != 0;
    const bool up = (element & HB_LINK_UP(axis)) != 0;
    const int64_t below = down ? index - lattice->stride[axis] : index;
    const int64_t above = up ? index + lattice->stride[axis] : index;
    const float share = down && up ? weight / 2 : weight;
    blend->slope_weight[axis] += down || up ? weight : 0;
    for (int component = 0; component < 3; ++component) {
      blend->slope[axis][component] +=
          share * hb_offset_from(hb_lattice_offset(lattice, component, above),
                                 hb_lattice_offset(lattice, component, below));
    }
  }
}

HB_SHARED float hb_corner_weight(const float fraction[3], int corner) {
  return (corner & 1 ? fraction[0] : 1 - fraction[0]) *
         (corner & 2 ? fraction[1] : 1 - fraction[1]) *
         (corner & 4 ? fraction[2] : 1 - fraction[2]);
}

// The index of the nearest tissue within reach of `at` + `fraction`, or -1.
HB_SHARED int64_t hb_nearest_tissue(const hb_lattice *lattice, const int at[3],
                                    const float fraction[3]) {
  int first[3];
  int last[3];
  for (int axis = 0; axis < 3; ++axis) {
    first[axis] = HB_MAX(at[axis] + 1 - HB_CARRY_REACH, 0);
    last[axis] = HB_MIN(at[axis] + HB_CARRY_REACH, lattice->size[axis] - 1);
  }
  int64_t nearest = -1;
  float least = HB_CARRY_REACH * HB_CARRY_REACH;
  for (int z = first[2]; z <= last[2]; ++z) {
    for (int y = first[1]; y <= last[1]; ++y) {
      for (int x = first[0]; x <= last[0]; ++x) {
        const int64_t index = hb_lattice_index(lattice, x, y, z);
        if (hb_is_tissue(lattice->elements[index])) {
          const float apart[3] = {(float)(x - at[0]) - fraction[0],
                                  (float)(y - at[1]) - fraction[1],
                                  (float)(z - at[2]) - fraction[2]};
          const float squared = hb_dot(apart, apart);
          nearest = squared < least ? index : nearest;
          least = HB_MIN(squared, least);
        }
      }
    }
  }
  return nearest;
}

// Adds nothing for a point that is far from tissue, or not finite.
HB_SHARED void hb_blend_at(const hb_carrier *carrier, const float point[3], hb_blend *blend) {
  const hb_lattice *lattice = &carrier->lattice;
  const double physical[3] = {point[0], point[1], point[2]};
  double place[3];
  hb_affine_point(&carrier->to_lattice, physical, place);
  int at[3];
  float fraction[3];
  for (int axis = 0; axis < 3; ++axis) {
    if (!(place[axis] > -HB_CARRY_REACH && place[axis] < lattice->size[axis] + HB_CARRY_REACH)) {
      return;
    }
    at[axis] = (int)(place[axis] + HB_CARRY_REACH) - HB_CARRY_REACH;
    fraction[axis] = (float)(place[axis] - at[axis]);
  }
  const int up[3] = {1, 1, 1};
  const hb_cell cell = hb_cell_at(lattice, at, up);
  int nearest = -1;
  float heaviest = HB_LEAST_WEIGHT;
  HB_UNROLL
  for (int corner = 0; corner < 8; ++corner) {
    const float weight =
        hb_has_corner(cell.tissue, corner) ? hb_corner_weight(fraction, corner) : 0;
    nearest = weight > heaviest ? corner : nearest;
    heaviest = HB_MAX(weight, heaviest);
  }
  if (nearest < 0) {
    const int64_t index = hb_nearest_tissue(lattice, at, fraction);
    if (index >= 0) {
      hb_blend_add(carrier, index, 1, blend);
    }
    return;
  }
  unsigned heavy = 0;
  HB_UNROLL
  for (int corner = 0; corner < 8; ++corner) {
    heavy |= (unsigned)(hb_corner_weight(fraction, corner) > HB_LEAST_WEIGHT * heaviest) << corner;
  }
  // Taking only the corners that count keeps the threads of a warp in step.
  for (heavy &= hb_cell_group(&cell, nearest, HB_ALL_CORNERS); heavy != 0; heavy &= heavy - 1) {
    const int corner = hb_lowest_bit(heavy);
    hb_blend_add(carrier, hb_corner_index(&cell, corner), hb_corner_weight(fraction, corner),
                 blend);
  }
}

// Nanson's formula: a normal is multiplied by the cofactors of the deformation gradient.
HB_SHARED void hb_turn_normal(const hb_carrier *carrier, const hb_blend *blend, float normal[3]) {
  hb_matrix gradient;
  bool strained = false;
  for (int axis = 0; axis < 3; ++axis) {
    const float scale = blend->slope_weight[axis] > 0 ? 1 / blend->slope_weight[axis] : 0;
    for (int component = 0; component < 3; ++component) {
      const float slope = blend->slope[axis][component] * scale * carrier->per_unit[component];
      gradient.rows[component][axis] = component == axis ? 1 + slope : slope;
      strained |= slope != 0;
    }
  }
  if (!strained) {
    return;
  }
  const hb_matrix cofactors = hb_cofactors(&gradient);
  float before[3];
  float after[3];
  float turned[3];
  hb_matrix_apply(&carrier->normal_in, normal, before);
  hb_matrix_apply(&cofactors, before, after);
  hb_matrix_apply(&carrier->normal_out, after, turned);
  const float length = sqrtf(hb_dot(turned, turned));
  if (length > 0) {
    const float scale = 1 / length;
    for (int axis = 0; axis < 3; ++axis) {
      normal[axis] = turned[axis] * scale;
    }
  }
}

HB_SHARED void hb_carry_point(const hb_carrier *carrier, int64_t number) {
  const float *from = carrier->points + 3 * number;
  const float point[3] = {from[0], from[1], from[2]};
  hb_blend blend = {0, {0, 0, 0}, {0, 0, 0}, {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}}};
  hb_blend_at(carrier, point, &blend);
  float by[3];
  hb_matrix_apply(&carrier->to_physical, blend.offset, by);
  const float scale = blend.weight > 0 ? 1 / blend.weight : 0;
  for (int axis = 0; axis < 3; ++axis) {
    carrier->moved_points[3 * number + axis] =
        by[axis] != 0 ? point[axis] + by[axis] * scale : point[axis];
  }
  if (carrier->normals != NULL) {
    from = carrier->normals + 3 * number;
    float normal[3] = {from[0], from[1], from[2]};
    hb_turn_normal(carrier, &blend, normal);
    for (int axis = 0; axis < 3; ++axis) {
      carrier->moved_normals[3 * number + axis] = normal[axis];
    }
  }
}

HB_EXTERN hb_status hb_carry_cuda(hb_context *context, const hb_carrier *carrier, int64_t count);

#endif
