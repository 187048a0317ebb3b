// Draws the tissue that comes in through a face of the scan that cuts the body (tissue/edges.h).
//
// An element on such a face that has moved inwards is followed by a prism, which reaches back to
// the face and moves as the element's outer corners do. Where two or three of those faces meet,
// further prisms fill the edge and the corner. Each starts inside its element, so that no crack can
// open, and yields to any tissue of the scan.
#ifndef HAUBERK_OUTPUTS_INFLOW_H
#define HAUBERK_OUTPUTS_INFLOW_H

#include "outputs/draw.h"
#include "tissue/edges.h"

typedef struct hb_draw_inflow_step {
  hb_raster raster;
  hb_box clip;
  int64_t ends[6]; // the items are the elements of each cut face in turn, and these count them
  float unseen[6]; // by face: an inward move of no more units than this uncovers no voxel
} hb_draw_inflow_step;

// For how many elements the tissue at `at` must be continued through one face; 0 if for none.
HB_SHARED int hb_inflow_length(const hb_draw_inflow_step *step, const int at[3], int axis,
                               bool upper) {
  const hb_shape *shape = &step->raster.shape;
  const hb_lattice *lattice = &shape->lattice;
  if (!hb_has_face(lattice->cut_faces, axis, upper) ||
      at[axis] != (upper ? lattice->size[axis] - 1 : 0)) {
    return 0;
  }
  const int64_t index = hb_lattice_index(lattice, at[0], at[1], at[2]);
  int32_t most = 0;
  for (int corner = 0; hb_has_corners(shape) && corner < 8; ++corner) {
    const int32_t offset = hb_given_offset(shape, axis, index, corner);
    most = HB_MAX(most, upper ? -offset : offset);
  }
  if (!hb_has_corners(shape)) { // its corners lie among its neighbours on the face
    int64_t steps[2][3];
    HB_UNROLL
    for (int turn = 0; turn < 2; ++turn) {
      const int along = turn + (turn >= axis);
      steps[turn][0] = at[along] > 0 ? -lattice->stride[along] : 0;
      steps[turn][1] = 0;
      steps[turn][2] = at[along] + 1 < lattice->size[along] ? lattice->stride[along] : 0;
    }
    HB_UNROLL
    for (int other = 0; other < 9; ++other) {
      const int32_t offset =
          hb_lattice_offset(lattice, axis, index + steps[0][other % 3] + steps[1][other / 3]);
      most = HB_MAX(most, upper ? -offset : offset);
    }
  }
  return (float)most > step->unseen[2 * axis + upper]
             ? 1 + (int)(most * step->raster.shape.per_unit[axis])
             : 0;
}

// How much further than `origin` one corner of an element of tissue goes.
HB_SHARED void hb_corner_beyond(const hb_shape *shape, const int at[3], int corner,
                                const int32_t origin[3], float beyond[3]) {
  const int toward[3] = {2 * (corner & 1) - 1, (corner & 2) - 1, (corner >> 1 & 2) - 1};
  const hb_cell cell = hb_cell_at(&shape->lattice, at, toward);
  const unsigned group = hb_has_corners(shape) ? 1 : hb_cell_group(&cell, 0, HB_ALL_CORNERS);
  float sums[3] = {0, 0, 0};
  for (unsigned left = group; left != 0; left &= left - 1) {
    const int64_t index = hb_corner_index(&cell, hb_lowest_bit(left));
    HB_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      sums[axis] +=
          hb_offset_from(hb_has_corners(shape) ? hb_given_offset(shape, axis, index, corner)
                                               : hb_lattice_offset(&shape->lattice, axis, index),
                         origin[axis]);
    }
  }
  for (int axis = 0; axis < 3; ++axis) {
    beyond[axis] = sums[axis] / (float)hb_ones_in(group);
  }
}

// Whether a prism that moves as its element's patch does can come within the clip.
HB_SHARED bool hb_prism_may_reach(const hb_draw_inflow_step *step, const hb_solid *prism) {
  const hb_raster *raster = &step->raster;
  const int patch[3] = {(prism->at[0] + HB_PATCH_LEAD) / HB_TILE,
                        (prism->at[1] + HB_PATCH_LEAD) / HB_TILE,
                        (prism->at[2] + HB_PATCH_LEAD) / HB_TILE};
  const hb_patch_bounds *bounds = &raster->patch_bounds[hb_voxel_index(raster->patches, patch)];
  float centre[3];
  const hb_setting setting = hb_setting_of(raster, prism, bounds->offset, centre);
  bool reaches = true;
  for (int row = 0; row < 3; ++row) {
    float reach = 1; // for rounding and the seam
    for (int axis = 0; axis < 3; ++axis) {
      reach += fabsf(raster->steps.rows[axis][row]) * (0.51F * prism->side[axis] + bounds->spread);
    }
    reaches &= centre[row] + reach >= (float)(step->clip.from[row] - setting.origin[row]) &&
               centre[row] - reach < (float)(step->clip.to[row] - setting.origin[row]);
  }
  return reaches;
}

// `reach` is how many elements the prism adds to the one at `at`, with a sign for the way.
HB_SHARED void hb_draw_prism(const hb_draw_inflow_step *step, const int at[3], const int reach[3]) {
  const hb_shape *shape = &step->raster.shape;
  const int64_t index = hb_lattice_index(&shape->lattice, at[0], at[1], at[2]);
  hb_hexahedron prism;
  int extended = 0; // a bit for each axis
  int outer = 0;
  for (int axis = 0; axis < 3; ++axis) {
    prism.solid.at[axis] = at[axis];
    prism.solid.lead[axis] = (float)HB_MIN(reach[axis], 0) - 0.5F;
    prism.solid.side[axis] = (float)(1 + HB_MAX(reach[axis], -reach[axis]));
    extended |= (reach[axis] != 0) << axis;
    outer |= (reach[axis] > 0) << axis;
  }
  if (!hb_prism_may_reach(step, &prism.solid)) {
    return;
  }
  prism.solid.sieve = hb_sieve_of_element(shape, at);
  prism.solid.octants = HB_ALL_CORNERS;
  int32_t centre[3];
  for (int axis = 0; axis < 3; ++axis) {
    centre[axis] = (int32_t)hb_centre_offset(shape, axis, index);
    prism.offset[axis] = centre[axis];
  }
  for (int vertex = 0; vertex < 8; ++vertex) {
    if ((vertex & extended) == 0) {
      hb_corner_beyond(shape, at, vertex | outer, centre, prism.beyond[vertex]);
    }
  }
  for (int axis = 0; axis < 3; ++axis) {
    const int32_t first = (int32_t)prism.beyond[0][axis];
    prism.offset[axis] += first;
    for (int vertex = 7; vertex > 0; --vertex) {
      prism.beyond[vertex][axis] = prism.beyond[vertex & ~extended][axis] - (float)first;
    }
    prism.beyond[0][axis] = 0;
  }
  hb_draw_claims(&step->raster, &prism, &step->clip, HB_UNCLAIMED);
}

// An element on several cut faces comes once for each, and draws the prisms whose first axis is
// that face's.
HB_SHARED void hb_draw_inflow(const hb_draw_inflow_step *step, int64_t item) {
  const hb_shape *shape = &step->raster.shape;
  int face = 0;
  while (item >= step->ends[face]) {
    ++face;
  }
  const int axis = face / 2;
  const bool upper = face % 2 == 1;
  hb_box layer = hb_box_of(shape->lattice.size);
  layer.from[axis] = upper ? layer.to[axis] - 1 : 0;
  layer.to[axis] = layer.from[axis] + 1;
  int at[3];
  hb_box_voxel(&layer, item - (face > 0 ? step->ends[face - 1] : 0), at);
  const int64_t index = hb_lattice_index(&shape->lattice, at[0], at[1], at[2]);
  if (!hb_is_tissue(shape->lattice.elements[index]) || !hb_has_moved(shape, index)) {
    return;
  }
  const int length = hb_inflow_length(step, at, axis, upper);
  for (int ways = 0; length > 0 && ways < (axis == 0 ? 9 : axis == 1 ? 3 : 1); ++ways) {
    int reach[3] = {0, 0, 0};
    reach[axis] = upper ? length : -length;
    bool needed = true;
    for (int later = 2, left = ways; later > axis; --later, left /= 3) {
      const int way = left % 3; // none, down or up
      reach[later] = way == 0 ? 0 : (2 * way - 3) * hb_inflow_length(step, at, later, way == 2);
      needed &= way == 0 || reach[later] != 0;
    }
    if (needed) {
      hb_draw_prism(step, at, reach);
    }
  }
}
HB_DECLARE_MAP(hb_draw_inflow)

// Adds these claims within `clip`.
HB_EXTERN hb_status hb_claim_inflow(hb_context *context, const hb_raster *raster,
                                    const hb_box *clip);

#endif
