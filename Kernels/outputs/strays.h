// Draws the strays of a coarse lattice (owners.h), each as a hexahedron of its own whose vertices
// move as points that follow its owner do.
#ifndef HAUBERK_OUTPUTS_STRAYS_H
#define HAUBERK_OUTPUTS_STRAYS_H

#include "outputs/carry.h"
#include "outputs/draw.h"
#include "runtime/map.h"
#include "tissue/edges.h"

// A stray's hexahedron is this many voxels wide. Strays with different owners do not move quite
// alike, and the overlap leaves no crack between them.
#define HB_STRAY_WIDTH 1.5F

// All that is drawn of a stray lies within this many elements of its owner's centre.
#define HB_STRAY_REACH (HB_OWNER_REACH + 1)

typedef struct hb_draw_stray_step {
  hb_raster raster;
  hb_box clip;
} hb_draw_stray_step;

// Whether an element has come near enough to `clip` for its strays to be in it, even if stretched
// to twice their distance.
HB_SHARED bool hb_strays_may_reach(const hb_raster *raster, int64_t owner, const double rest[3],
                                   const hb_box *clip) {
  double moved[3];
  for (int axis = 0; axis < 3; ++axis) {
    moved[axis] =
        rest[axis] + hb_centre_offset(&raster->shape, axis, owner) * raster->shape.per_unit[axis];
  }
  double centre[3];
  hb_affine_point(&raster->to_grid, moved, centre);
  bool reaches = true;
  for (int row = 0; row < 3; ++row) {
    const double *steps = raster->to_grid.linear[row];
    const double reach = 2 * HB_STRAY_REACH * (fabs(steps[0]) + fabs(steps[1]) + fabs(steps[2]));
    reaches &= centre[row] + reach >= clip->from[row] && centre[row] - reach < clip->to[row];
  }
  return reaches;
}

// Lengthens the hexahedron of a stray that has moved in from a cut face, back to that face
// (inflow.h). Gives whether it has.
HB_SHARED bool hb_trail_stray(const hb_raster *raster, const int voxel[3],
                              hb_hexahedron *hexahedron) {
  bool trails = false;
  for (int axis = 0; axis < 3; ++axis) {
    const bool upper = hexahedron->offset[axis] < 0;
    const float length =
        fabsf((float)hexahedron->offset[axis]) * (float)raster->shape.per_unit[axis];
    if (length > 0 && hb_has_face(raster->inflow_faces, axis, upper) &&
        voxel[axis] == (upper ? raster->shape.owners.size[axis] - 1 : 0)) {
      hexahedron->solid.lead[axis] -= upper ? 0 : length;
      hexahedron->solid.side[axis] += length;
      trails = true;
    }
  }
  return trails;
}

HB_SHARED void hb_draw_stray(const hb_draw_stray_step *step, int64_t number) {
  const hb_raster *raster = &step->raster;
  const hb_shape *shape = &raster->shape;
  const hb_stray stray = shape->owners.strays[number];
  double rest[3];
  hb_place_of(&shape->lattice, stray.owner, rest);
  if (!hb_is_tissue(shape->lattice.elements[stray.owner]) ||
      !hb_strays_may_reach(raster, stray.owner, rest, &step->clip)) {
    return;
  }
  hb_hexahedron hexahedron;
  hexahedron.solid.octants = HB_ALL_CORNERS;
  for (int axis = 0; axis < 3; ++axis) {
    hexahedron.solid.at[axis] = (int)rest[axis];
    hexahedron.solid.side[axis] = HB_STRAY_WIDTH / (float)shape->owners.side[axis];
    hexahedron.solid.lead[axis] =
        (float)(hb_voxel_on_lattice(&shape->owners, axis, stray.voxel[axis]) - rest[axis]) -
        hexahedron.solid.side[axis] / 2;
  }
  bool moved = hb_has_moved(shape, stray.owner);
  for (int vertex = 0; vertex < 8; ++vertex) {
    double place[3];
    for (int axis = 0; axis < 3; ++axis) {
      place[axis] = rest[axis] + hexahedron.solid.lead[axis] +
                    (vertex >> axis & 1 ? hexahedron.solid.side[axis] : 0.0F);
    }
    const hb_corner_sums sums =
        hb_motion_near(shape, hb_has_corners(shape), hexahedron.solid.at, place, false);
    for (int axis = 0; axis < 3; ++axis) {
      if (vertex == 0) {
        hexahedron.offset[axis] = (int32_t)sums.offset[axis];
      }
      hexahedron.beyond[vertex][axis] = sums.offset[axis] - (float)hexahedron.offset[axis];
      moved |= sums.offset[axis] != 0;
    }
  }
  if (moved) {
    const hb_window window = hb_window_at(&shape->lattice, hexahedron.solid.at);
    hexahedron.solid.sieve =
        hb_sieve_of(shape, hexahedron.solid.at, hb_window_group(&window, HB_WINDOW_CENTRE), true);
    hb_draw_hexahedron(raster, &hexahedron, &step->clip);
    if (hb_trail_stray(raster, stray.voxel, &hexahedron)) {
      hb_draw_claims(raster, &hexahedron, &step->clip, HB_UNCLAIMED);
    }
  }
}
HB_DECLARE_MAP(hb_draw_stray)

#endif
