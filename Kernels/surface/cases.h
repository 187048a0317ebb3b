// The numbering of a cell's corners and edges, and the layout of the case table.
//
// Corner x + 2y + 4z sets that bit of the cell's case when it is inside. Edges 0 to 3 run along x,
// 4 to 7 along y and 8 to 11 along z, each four in the order of the corners that they start from.
// A case's entry holds its triangle count in the top four bits, and four bits for the edge of each
// triangle corner from the bottom up.
#ifndef HAUBERK_SURFACE_CASES_H
#define HAUBERK_SURFACE_CASES_H

#include "runtime/portable.h"

#define HB_CUBE_EDGES 12
#define HB_CASES 256
#define HB_MOST_CELL_TRIANGLES 5
#define HB_CASE_COUNT_SHIFT 60

HB_SHARED int hb_edge_axis(int edge) { return edge >> 2; }

HB_SHARED int hb_edge_start(int edge) { return (int)(0x321054106420ULL >> 4 * edge) & 7; }

HB_SHARED int hb_case_triangles(uint64_t entry) { return (int)(entry >> HB_CASE_COUNT_SHIFT); }

// `mirrored` reverses the winding, for left-handed grids.
HB_SHARED int hb_case_edge(uint64_t entry, int triangle, int corner, bool mirrored) {
  return (int)(entry >> 4 * (3 * triangle + (mirrored ? 2 - corner : corner))) & 15;
}

#endif
