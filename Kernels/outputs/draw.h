// Draws deformed tissue as trilinear hexahedra (cast.h).
//
// Where the model gives corners, each element is one hexahedron. Between centres, a whole cell is
// one. In any other, each group of linked corners fills the corners that
// it lacks (fill.h), and draws only its own corners' octants. Linked elements agree on every corner
// that they share, so nothing can crack but a cut.
#ifndef HAUBERK_OUTPUTS_DRAW_H
#define HAUBERK_OUTPUTS_DRAW_H

#include "outputs/cast.h"
#include "outputs/fill.h"

#define HB_PATCH_CELLS (HB_TILE * HB_TILE * HB_TILE)

typedef struct hb_hexahedron {
  hb_solid solid;
  int32_t offset[3];  // of vertex 0
  float beyond[8][3]; // each vertex's offset, less that of vertex 0
} hb_hexahedron;

// The setting of a solid that has moved by `offset`, in which `centre` gets its own.
HB_SHARED hb_setting hb_setting_of(const hb_raster *raster, const hb_solid *solid,
                                   const int32_t offset[3], float centre[3]) {
  double element[3];
  float units[3];
  for (int axis = 0; axis < 3; ++axis) {
    element[axis] = (double)solid->at[axis] + (solid->lead[axis] + solid->side[axis] / 2) +
                    offset[axis] * raster->shape.per_unit[axis];
    units[axis] = (float)offset[axis];
  }
  double place[3];
  hb_affine_point(&raster->to_grid, element, place);
  hb_setting setting;
  hb_matrix_apply(&raster->to_voxels, units, setting.shift);
  for (int row = 0; row < 3; ++row) {
    setting.origin[row] = (int)HB_CLAMP(place[row], 0.0, (double)raster->size[row]);
    centre[row] = (float)(place[row] - setting.origin[row]);
    for (int axis = 0; axis < 3; ++axis) {
      setting.sides.rows[row][axis] = solid->side[axis] * raster->steps.rows[axis][row];
    }
  }
  return setting;
}

// `rank` is added to each claim.
HB_SHARED void hb_draw_claims(const hb_raster *raster, const hb_hexahedron *hexahedron,
                              const hb_box *clip, hb_claim rank) {
  float centre[3];
  const hb_setting setting = hb_setting_of(raster, &hexahedron->solid, hexahedron->offset, centre);
  float map[8][3];
  HB_UNROLL
  for (int vertex = 0; vertex < 8; ++vertex) {
    hb_matrix_apply(&raster->to_voxels, hexahedron->beyond[vertex], map[vertex]);
  }
  hb_mould mould;
  const hb_box box = hb_start_mould(&setting, centre, clip, map, &mould);
  if (!hb_box_is_empty(&box)) {
    hb_finish_mould(map, &mould);
    hb_cast(raster, &setting, &hexahedron->solid, &mould, &box, rank);
  }
}

HB_SHARED void hb_draw_hexahedron(const hb_raster *raster, const hb_hexahedron *hexahedron,
                                  const hb_box *clip) {
  hb_draw_claims(raster, hexahedron, clip, HB_SCANNED);
}

// Starts a hexahedron whose vertices move as the corners of a cell do, or as corner 0 for those
// outside `group`. Gives whether any has moved.
HB_SHARED bool hb_read_corners(const hb_lattice *lattice, const hb_cell *cell, unsigned group,
                               hb_hexahedron *hexahedron) {
  hexahedron->solid.lead[0] = hexahedron->solid.lead[1] = hexahedron->solid.lead[2] = 0;
  int32_t moved = 0;
  HB_UNROLL
  for (int corner = 0; corner < 8; ++corner) {
    const int64_t index =
        hb_has_corner(group, corner) ? hb_corner_index(cell, corner) : cell->first;
    for (int axis = 0; axis < 3; ++axis) {
      const int32_t offset = hb_lattice_offset(lattice, axis, index);
      if (corner == 0) {
        hexahedron->offset[axis] = offset;
      }
      hexahedron->beyond[corner][axis] = hb_offset_from(offset, hexahedron->offset[axis]);
      moved |= offset;
    }
  }
  return moved != 0;
}

// The lowest corner of one of a patch's cells.
HB_SHARED void hb_patch_cell(const int patch[3], int cell, int at[3]) {
  at[0] = HB_TILE * patch[0] - HB_PATCH_LEAD + cell % HB_TILE;
  at[1] = HB_TILE * patch[1] - HB_PATCH_LEAD + cell / HB_TILE % HB_TILE;
  at[2] = HB_TILE * patch[2] - HB_PATCH_LEAD + cell / (HB_TILE * HB_TILE);
}

// Cuts off each far half that has no octant to draw.
HB_SHARED void hb_trim(hb_hexahedron *hexahedron) {
  HB_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    if ((hexahedron->solid.octants & ~hb_near_face(axis)) != 0) {
      continue;
    }
    hexahedron->solid.side[axis] /= 2;
    hexahedron->solid.octants |= hexahedron->solid.octants << (1 << axis);
    HB_UNROLL
    for (int vertex = 0; vertex < 8; ++vertex) {
      for (int row = 0; row < 3 && (vertex >> axis & 1) != 0; ++row) {
        hexahedron->beyond[vertex][row] =
            (hexahedron->beyond[vertex][row] + hexahedron->beyond[vertex ^ 1 << axis][row]) / 2;
      }
    }
  }
}

HB_SHARED void hb_draw_group(const hb_raster *raster, bool coarse, const int patch[3], int number,
                             int owner, const hb_box *clip) {
  // The cell is mirrored so that the owner is its corner 0.
  const hb_lattice *lattice = &raster->shape.lattice;
  hb_hexahedron hexahedron;
  hb_patch_cell(patch, number, hexahedron.solid.at);
  int toward[3];
  for (int axis = 0; axis < 3; ++axis) {
    hexahedron.solid.at[axis] += owner >> axis & 1;
    toward[axis] = owner >> axis & 1 ? -1 : 1;
    hexahedron.solid.side[axis] = (float)toward[axis];
  }
  const hb_cell cell = hb_cell_at(lattice, hexahedron.solid.at, toward);
  hexahedron.solid.octants = hb_cell_group(&cell, 0, HB_ALL_CORNERS);
  bool moved = hb_read_corners(lattice, &cell, hexahedron.solid.octants, &hexahedron);
  for (unsigned left = HB_ALL_CORNERS & ~hexahedron.solid.octants; left != 0; left &= left - 1) {
    const int corner = hb_lowest_bit(left);
    float beyond[3];
    hb_fill_corner(lattice, hexahedron.solid.at, toward, hexahedron.solid.octants, corner,
                   hexahedron.offset, beyond);
    moved |= hb_longest(beyond) > 0;
    HB_UNROLL
    for (int vertex = 1; vertex < 8; ++vertex) { // constant subscripts keep it in registers
      for (int row = 0; row < 3 && vertex == corner; ++row) {
        hexahedron.beyond[vertex][row] = beyond[row];
      }
    }
  }
  if (moved) {
    hexahedron.solid.sieve = coarse ? hb_sieve_of_cell(&raster->shape, hexahedron.solid.at, toward,
                                                       hexahedron.solid.octants)
                                    : hb_no_sieve();
    hb_trim(&hexahedron);
    hb_draw_hexahedron(raster, &hexahedron, clip);
  }
}

// Draws any cell of a patch. `coarse` is as in patch.h.
HB_SHARED void hb_draw_groups(const hb_raster *raster, bool coarse, const int patch[3], int number,
                              const hb_box *clip) {
  int at[3];
  hb_patch_cell(patch, number, at);
  const int up[3] = {1, 1, 1};
  const hb_cell cell = hb_cell_at(&raster->shape.lattice, at, up);
  for (unsigned left = hb_group_leaders(&cell); left != 0; left &= left - 1) {
    hb_draw_group(raster, coarse, patch, number, hb_lowest_bit(left), clip);
  }
}

// Draws one of a patch's elements, in a shape that has corners.
HB_SHARED void hb_draw_element(const hb_raster *raster, const int patch[3], int number,
                               const hb_box *clip) {
  const hb_shape *shape = &raster->shape;
  const hb_box elements = hb_box_of(shape->lattice.size);
  hb_hexahedron hexahedron;
  hb_patch_cell(patch, number, hexahedron.solid.at);
  const int64_t index = hb_lattice_index(&shape->lattice, hexahedron.solid.at[0],
                                         hexahedron.solid.at[1], hexahedron.solid.at[2]);
  if (!hb_box_has(&elements, hexahedron.solid.at) ||
      !hb_is_tissue(shape->lattice.elements[index]) || !hb_has_moved(shape, index)) {
    return;
  }
  hexahedron.solid.sieve = hb_sieve_of_element(shape, hexahedron.solid.at);
  hexahedron.solid.octants = HB_ALL_CORNERS;
  HB_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    hexahedron.solid.lead[axis] = -0.5F;
    hexahedron.solid.side[axis] = 1;
  }
  hb_read_given_corners(shape, index, hexahedron.offset, hexahedron.beyond);
  hb_draw_hexahedron(raster, &hexahedron, clip);
}

// Whether a patch may claim a voxel of `clip`.
HB_SHARED bool hb_patch_reaches(const hb_raster *raster, int64_t number, const hb_box *clip) {
  const hb_box overlap = hb_box_overlap(&raster->patch_bounds[number].box, clip);
  return !hb_box_is_empty(&overlap);
}

// Both make all the claims within `clip`.
HB_EXTERN hb_status hb_draw_cpu(hb_context *context, const hb_raster *raster, const hb_box *clip);
HB_EXTERN hb_status hb_draw_cuda(hb_context *context, const hb_raster *raster, const hb_box *clip);

#endif
