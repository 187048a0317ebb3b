// The volume as one bit per voxel, and the mesh's topology as arithmetic on 64 of them at once.
//
// Voxel (x, y, z) is node (x + 1, y + 1, z + 1) of the lattice. Nodes with a zero coordinate are
// outside, and so is whatever pads a row to whole words. One row's leading node thus also ends the
// row before, and likewise for slices, so neighbours lie at fixed offsets and need no bounds check.
//
// A node owns the three edges and the cell that start at it. Points are numbered by word, then by
// axis, then by bit; triangles by cell. Each word records how many of both come before it, so any
// thread can work out any point's number from the bits alone.
#ifndef HAUBERK_SURFACE_CUBES_H
#define HAUBERK_SURFACE_CUBES_H

#include "runtime/word.h"
#include "surface/cases.h"

// Few enough that a tile's 5 triangles a cell can be counted in 16 bits.
#define HB_TILE_WORDS 128

typedef struct hb_counts {
  int64_t points;
  int64_t triangles;
} hb_counts;

typedef struct hb_tile_counts {
  uint16_t points;
  uint16_t triangles;
} hb_tile_counts;

typedef struct hb_cubes {
  int64_t size[3]; // in voxels
  int64_t row_words;
  int64_t slice_words;
  uint64_t per_row;   // UINT64_MAX over the words of a row,
  uint64_t per_slice; // and over the rows of a slice
  bool open;

  int64_t first_slice;    // of nodes, where word 0 lies
  int64_t end_slice;      // of nodes; later ones are left outside
  int64_t own_words;      // those whose points and triangles are written
  int64_t numbered_words; // cover them, and every word that their cells touch
  int64_t tiles;          // cover those, and one more for the totals
  int64_t stored_words;   // cover the tiles, and every word that their cells touch

  uint64_t *inside;
  hb_counts *before_tile;
  hb_tile_counts *before_word; // from the start of its tile
} hb_cubes;

typedef struct hb_cube_node {
  int64_t x, y, z;
} hb_cube_node;

// The card has no instruction that divides. The product with the inverse is at most one short.
HB_SHARED int64_t hb_divide_by(int64_t count, int64_t step, uint64_t inverse) {
#ifdef __CUDA_ARCH__
  const int64_t quotient = (int64_t)__umul64hi(count, inverse);
  return quotient + (count - quotient * step >= step);
#else
  (void)inverse;
  return count / step;
#endif
}

// The node of a word's lowest bit.
HB_SHARED hb_cube_node hb_word_node(const hb_cubes *cubes, int64_t word) {
  const int64_t row = hb_divide_by(word, cubes->row_words, cubes->per_row);
  const int64_t slice = hb_divide_by(row, cubes->size[1] + 1, cubes->per_slice);
  const hb_cube_node node = {64 * (word - row * cubes->row_words),
                             row - slice * (cubes->size[1] + 1), cubes->first_slice + slice};
  return node;
}

// The bits of the word at `node` whose x is from 1 to `last_x`; none in a row before the voxels.
HB_SHARED uint64_t hb_word_span(hb_cube_node node, int64_t last_x) {
  const int64_t count = last_x + 1 - node.x;
  if (node.y == 0 || node.z == 0 || count <= 0) {
    return 0;
  }
  const uint64_t span = count >= 64 ? ~(uint64_t)0 : ((uint64_t)1 << count) - 1;
  return node.x == 0 ? span & ~(uint64_t)1 : span;
}

// From a word to the one in the row of a cell's corner.
HB_SHARED int64_t hb_corner_word(const hb_cubes *cubes, int64_t word, int corner) {
  return word + ((corner & 2) != 0 ? cubes->row_words : 0) +
         ((corner & 4) != 0 ? cubes->slice_words : 0);
}

// An open mesh has no points on the edges that leave the volume.
HB_SHARED void hb_trim_cut_edges(const hb_cubes *cubes, int64_t word, uint64_t cut[3]) {
  if (cubes->open) {
    const hb_cube_node node = hb_word_node(cubes, word);
    const bool has_cells = cubes->size[0] > 1 && cubes->size[1] > 1 && cubes->size[2] > 1;
    const uint64_t voxels = has_cells ? hb_word_span(node, cubes->size[0]) : 0;
    cut[0] &= voxels & hb_word_span(node, cubes->size[0] - 1);
    cut[1] &= node.y < cubes->size[1] ? voxels : 0;
    cut[2] &= node.z < cubes->size[2] ? voxels : 0;
  }
}

// The 64 cells of a word.
typedef struct hb_cells {
  uint64_t rows[4]; // the nodes at their even corners
  unsigned beyond;  // the last cell's odd corners, which lie in the next words, as bits of its case
  uint64_t crossed; // those with corners on both sides
} hb_cells;

#define HB_ODD_CORNERS 0xAAU

HB_SHARED hb_cells hb_cells_of(const uint64_t rows[4], unsigned beyond) {
  const uint64_t any = rows[0] | rows[1] | rows[2] | rows[3];
  const uint64_t all = rows[0] & rows[1] & rows[2] & rows[3];
  const uint64_t any_next = any >> 1 | (uint64_t)(beyond != 0) << 63;
  const uint64_t all_next = all >> 1 | (uint64_t)(beyond == HB_ODD_CORNERS) << 63;
  const hb_cells cells = {
      {rows[0], rows[1], rows[2], rows[3]}, beyond, (any | any_next) & ~(all & all_next)};
  return cells;
}

HB_SHARED hb_cells hb_word_cells(const hb_cubes *cubes, int64_t word) {
  uint64_t rows[4];
  unsigned beyond = 0;
  HB_UNROLL
  for (int row = 0; row < 4; ++row) {
    const uint64_t *nodes = cubes->inside + hb_corner_word(cubes, word, 2 * row);
    rows[row] = nodes[0];
    beyond |= (unsigned)(nodes[1] & 1) << (2 * row + 1);
  }
  return hb_cells_of(rows, beyond);
}

// The crossed cells that give triangles: an open mesh has none in the cells on the border.
HB_SHARED uint64_t hb_meshed_cells(const hb_cubes *cubes, int64_t word, const hb_cells *cells) {
  if (!cubes->open) {
    return cells->crossed;
  }
  const hb_cube_node node = hb_word_node(cubes, word);
  const bool within = node.y < cubes->size[1] && node.z < cubes->size[2];
  return within ? cells->crossed & hb_word_span(node, cubes->size[0] - 1) : 0;
}

HB_SHARED unsigned hb_cell_case(const hb_cells *cells, int bit) {
  unsigned inside = bit == 63 ? cells->beyond : 0;
  HB_UNROLL
  for (int row = 0; row < 4; ++row) {
    inside |= (unsigned)(cells->rows[row] >> bit & 3) << 2 * row;
  }
  return inside;
}

// The cut edges that a word owns, along each axis.
HB_SHARED void hb_cut_edges_of(const hb_cubes *cubes, int64_t word, const hb_cells *cells,
                               uint64_t cut[3]) {
  cut[0] = cells->rows[0] ^ (cells->rows[0] >> 1 | (uint64_t)(cells->beyond >> 1) << 63);
  cut[1] = cells->rows[0] ^ cells->rows[1];
  cut[2] = cells->rows[0] ^ cells->rows[2];
  hb_trim_cut_edges(cubes, word, cut);
}

HB_SHARED void hb_cut_edges(const hb_cubes *cubes, int64_t word, uint64_t cut[3]) {
  const hb_cells cells = hb_word_cells(cubes, word);
  hb_cut_edges_of(cubes, word, &cells, cut);
}

HB_SHARED hb_tile_counts hb_count_cells(const hb_cubes *cubes, const uint64_t *cases, int64_t word,
                                        const hb_cells *cells) {
  uint64_t cut[3];
  hb_cut_edges_of(cubes, word, cells, cut);
  int triangles = 0;
  for (uint64_t left = hb_meshed_cells(cubes, word, cells); left != 0; left &= left - 1) {
    triangles += hb_case_triangles(cases[hb_cell_case(cells, hb_lowest_bit(left))]);
  }
  const hb_tile_counts counts = {
      (uint16_t)(hb_ones_in(cut[0]) + hb_ones_in(cut[1]) + hb_ones_in(cut[2])),
      (uint16_t)triangles};
  return counts;
}

HB_SHARED hb_tile_counts hb_count_word(const hb_cubes *cubes, const uint64_t *cases, int64_t word) {
  const hb_tile_counts none = {0, 0};
  const hb_cells cells = hb_word_cells(cubes, word);
  return cells.crossed != 0 ? hb_count_cells(cubes, cases, word, &cells) : none;
}

HB_SHARED hb_counts hb_before_word(const hb_cubes *cubes, int64_t word) {
  hb_counts before = cubes->before_tile[(uint64_t)word / HB_TILE_WORDS];
  const hb_tile_counts within = cubes->before_word[word];
  before.points += within.points;
  before.triangles += within.triangles;
  return before;
}

typedef struct hb_totals {
  hb_counts own;
  int64_t numbered_points; // also those of the next slab that triangles may use
} hb_totals;

// A word's cut edges, and the number of the first point along each axis.
typedef struct hb_word_points {
  uint64_t cut[3];
  int64_t first[3];
} hb_word_points;

HB_SHARED hb_word_points hb_number_points(const uint64_t cut[3], int64_t first) {
  const int64_t along_y = first + hb_ones_in(cut[0]);
  const hb_word_points points = {{cut[0], cut[1], cut[2]},
                                 {first, along_y, along_y + hb_ones_in(cut[1])}};
  return points;
}

HB_SHARED hb_word_points hb_points_of(const hb_cubes *cubes, int64_t word) {
  uint64_t cut[3];
  hb_cut_edges(cubes, word, cut);
  return hb_number_points(cut, hb_before_word(cubes, word).points);
}

HB_SHARED int64_t hb_point_number(uint64_t cut, int64_t first, int bit) {
  return first + hb_ones_in(cut & (((uint64_t)1 << bit) - 1));
}

#endif
