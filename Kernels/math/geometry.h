// Affine maps between voxel indices and physical space.
#ifndef HAUBERK_MATH_GEOMETRY_H
#define HAUBERK_MATH_GEOMETRY_H

#include "hauberk/volume.h"
#include "math/vector.h"

typedef struct hb_affine {
  double linear[3][3];
  double offset[3];
} hb_affine;

// From a grid's continuous indices to physical points.
HB_EXTERN hb_affine hb_affine_of(const hb_grid *grid);
HB_EXTERN hb_affine hb_affine_inverse(const hb_affine *map);

// From the indices of one grid to those of another, at the same physical point.
HB_EXTERN hb_affine hb_affine_between(const hb_grid *from, const hb_grid *to);

// For a grid's map: a voxel's volume, negative when the axes are left-handed.
HB_EXTERN double hb_affine_determinant(const hb_affine *map);

// One voxel's volume in millilitres.
HB_EXTERN double hb_voxel_ml(const hb_grid *grid);

// The distance between neighbouring voxels along each axis, in mm.
HB_EXTERN void hb_grid_steps(const hb_grid *grid, double steps[3]);

// `from` and `to` must not overlap.
HB_SHARED void hb_affine_vector(const hb_affine *map, const double from[3], double to[3]) {
  for (int row = 0; row < 3; ++row) {
    to[row] = hb_dot_d(map->linear[row], from);
  }
}

HB_SHARED void hb_affine_point(const hb_affine *map, const double from[3], double to[3]) {
  hb_affine_vector(map, from, to);
  for (int row = 0; row < 3; ++row) {
    to[row] += map->offset[row];
  }
}

#endif
