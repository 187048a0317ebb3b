// A patch's cells, drawn from one table of its vertices. Only whole cells are drawn so, but they
// are nearly all; draw.h takes the rest.
#ifndef HAUBERK_OUTPUTS_PATCH_H
#define HAUBERK_OUTPUTS_PATCH_H

#include "outputs/draw.h"

#define HB_PATCH_SIDE (HB_TILE + 1)
#define HB_PATCH_VERTICES (HB_PATCH_SIDE * HB_PATCH_SIDE * HB_PATCH_SIDE)

// Of a patch's offsets, in elements. Where tissue has parted further, the table's floats are too
// coarse, and no cell counts as whole.
#define HB_WIDEST_SPREAD 16

// With the bits of an element's links, what a vertex's flags hold.
#define HB_VERTEX_IS_TISSUE 1U
#define HB_VERTEX_HAS_MOVED 2U

typedef struct hb_vertices {
  float moves[3][HB_PATCH_VERTICES]; // in voxels, less the setting's shift
  uint16_t flags[HB_PATCH_VERTICES];
} hb_vertices;

// From a cell's number, or from vertex 0 to one of its corners.
HB_SHARED int hb_cell_vertex(int cell) {
  return cell % HB_TILE +
         HB_PATCH_SIDE * (cell / HB_TILE % HB_TILE + HB_PATCH_SIDE * (cell / (HB_TILE * HB_TILE)));
}
HB_SHARED int hb_corner_vertex(int corner) {
  return (corner & 1) + HB_PATCH_SIDE * ((corner >> 1 & 1) + HB_PATCH_SIDE * (corner >> 2));
}

// `centre` gets that of the first cell.
HB_SHARED hb_setting hb_patch_setting(const hb_raster *raster, const int patch[3],
                                      const int32_t offset[3], float centre[3]) {
  hb_solid solid;
  hb_patch_cell(patch, 0, solid.at);
  for (int axis = 0; axis < 3; ++axis) {
    solid.lead[axis] = 0;
    solid.side[axis] = 1;
  }
  return hb_setting_of(raster, &solid, offset, centre);
}

// For an element that lies on the lattice. Gives its flags.
HB_SHARED unsigned hb_read_vertex(const hb_raster *raster, int64_t index, const int32_t origin[3],
                                  float move[3]) {
  const hb_lattice *lattice = &raster->shape.lattice;
  const hb_element element = lattice->elements[index];
  int32_t moved = 0;
  float beyond[3];
  HB_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const int32_t offset = hb_lattice_offset(lattice, axis, index);
    beyond[axis] = hb_offset_from(offset, origin[axis]);
    moved |= offset;
  }
  hb_matrix_apply(&raster->to_voxels, beyond, move);
  return (element & HB_LINK_BITS) | (hb_is_tissue(element) ? HB_VERTEX_IS_TISSUE : 0) |
         (moved != 0 ? HB_VERTEX_HAS_MOVED : 0);
}

enum { HB_NOTHING_TO_DRAW, HB_WHOLE_CELL, HB_CELL_OF_GROUPS };

HB_SHARED int hb_sort_cell(const hb_vertices *vertices, int vertex, float spread) {
  unsigned any = 0;
  unsigned lacking = spread < HB_WIDEST_SPREAD ? 0 : 1;
  HB_UNROLL
  for (int corner = 0; corner < 8; ++corner) {
    const unsigned flags = vertices->flags[vertex + hb_corner_vertex(corner)];
    const unsigned needed = (corner & 1 ? 0 : HB_LINK_UP(0)) | (corner & 2 ? 0 : HB_LINK_UP(1)) |
                            (corner & 4 ? 0 : HB_LINK_UP(2));
    any |= flags;
    lacking |= needed & ~flags;
  }
  const int whole = (any & HB_VERTEX_HAS_MOVED) != 0 ? HB_WHOLE_CELL : HB_NOTHING_TO_DRAW;
  const int broken = (any & HB_VERTEX_IS_TISSUE) != 0 ? HB_CELL_OF_GROUPS : HB_NOTHING_TO_DRAW;
  return lacking == 0 ? whole : broken;
}

// hb_start_mould() for the cell that lies `steps` from the patch's first.
HB_SHARED hb_box hb_start_cell_mould(const hb_vertices *vertices, const hb_setting *setting,
                                     const float first_centre[3], const int steps[3],
                                     const hb_box *clip, float map[8][3], hb_mould *mould) {
  const int vertex = steps[0] + HB_PATCH_SIDE * (steps[1] + HB_PATCH_SIDE * steps[2]);
  const float along[3] = {(float)steps[0], (float)steps[1], (float)steps[2]};
  float centre[3];
  HB_UNROLL
  for (int row = 0; row < 3; ++row) {
    centre[row] = first_centre[row] + hb_dot(setting->sides.rows[row], along);
    HB_UNROLL
    for (int corner = 0; corner < 8; ++corner) {
      map[corner][row] = vertices->moves[row][vertex + hb_corner_vertex(corner)];
    }
  }
  return hb_start_mould(setting, centre, clip, map, mould);
}

// `coarse` says whether the lattice is. As a constant, it spares the others the sieve's registers.
HB_SHARED hb_solid hb_whole_solid(const hb_raster *raster, bool coarse, const int patch[3],
                                  int cell) {
  const int up[3] = {1, 1, 1};
  hb_solid solid = {{0, 0, 0}, {0, 0, 0}, {1, 1, 1}, HB_ALL_CORNERS, hb_no_sieve()};
  hb_patch_cell(patch, cell, solid.at);
  if (coarse) {
    solid.sieve = hb_sieve_of_cell(&raster->shape, solid.at, up, HB_ALL_CORNERS);
  }
  return solid;
}

#endif
