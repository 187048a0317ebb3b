// Writes a counted surface on the card, so that neighbouring threads write side by side.
//
// A `Source` is a list of words with running counts: those of cubes.h, or the patches of labels.h.
//   before(tile)                 the counts, also after the last tile
//   points_within(word, first)   the points before it in its tile, whose first point that is
//   cells(word)                  with none crossed past the list's end
//   cube_word(word)              where it lies among those of cubes()
//   points_beside(word, corner)  as the owners of hb_write_cells()
//   write_point(word, cells, axis, bit, number)
#ifndef HAUBERK_SURFACE_WRITE_CUDA_CUH
#define HAUBERK_SURFACE_WRITE_CUDA_CUH

#include "runtime/warp.cuh"
#include "surface/case_table.h"
#include "surface/state.h"

#include <cub/block/block_scan.cuh>

// A block's work on one tile. It lists the words that the surface crosses, and then has a thread
// for each of their cells, one for each corner of those cells' triangles, and one for each point.
template <typename Source, typename Index> struct hb_tile_writer {
  using Scan = cub::BlockScan<uint32_t, HB_TILE_WORDS, cub::BLOCK_SCAN_WARP_SCANS>;
  static const int slot_shift = 18; // a triangle's note is its word's slot, its bit and its edges
  static const int bit_shift = 12;

  struct listed_word {
    uint64_t rows[4];
    uint64_t meshed;
    // For each edge of a cell, the first point of its row and axis. For those from odd corners,
    // which only the last cell uses, the first in the next word.
    Index first[HB_CUBE_EDGES];
  };

  struct edge_place { // within a cell
    uint8_t row, other_row, along_x, step;
  };

  edge_place edges[HB_CUBE_EDGES];
  listed_word words[HB_TILE_WORDS];
  uint32_t notes[HB_MOST_CELL_TRIANGLES * HB_TILE_WORDS];
  uint16_t cells_before[HB_TILE_WORDS];
  uint16_t points_before[HB_TILE_WORDS];
  uint8_t beyond[HB_TILE_WORDS];
  uint8_t places[HB_TILE_WORDS]; // in the tile
  Scan::TempStorage scan;

  // Gives the count of words, times 2^16, plus that of cells.
  __device__ uint32_t list(const Source &source, int64_t first_word, int64_t first_point) {
    if (const int edge = (int)threadIdx.x; edge < HB_CUBE_EDGES) {
      const int axis = hb_edge_axis(edge);
      const int start = hb_edge_start(edge);
      edges[edge] = {(uint8_t)(start / 2), (uint8_t)(start / 2 | axis), axis == 0,
                     (uint8_t)(start % 2)};
    }
    const int64_t word = first_word + threadIdx.x;
    const hb_cells cells = source.cells(word);
    const uint64_t meshed = hb_meshed_cells(&source.cubes(), source.cube_word(word), &cells);
    const auto points = (uint16_t)source.points_within(word, first_point);
    uint32_t before = 0;
    uint32_t total = 0;
    Scan(scan).ExclusiveSum((cells.crossed != 0 ? 1U << 16 : 0) + hb_ones_in(meshed), before,
                            total);
    const unsigned slot = before >> 16;
    if (cells.crossed == 0) {
      const unsigned unused = HB_TILE_WORDS - 1 - (threadIdx.x - slot);
      cells_before[unused] = points_before[unused] = UINT16_MAX;
      return total;
    }
    points_before[slot] = points;
    for (int row = 0; row < 4; ++row) {
      words[slot].rows[row] = cells.rows[row];
    }
    words[slot].meshed = meshed;
    cells_before[slot] = (uint16_t)before;
    beyond[slot] = (uint8_t)cells.beyond;
    places[slot] = (uint8_t)threadIdx.x;
    return total;
  }

  __device__ void number_row(const Source &source, int64_t first_word, int64_t first_point,
                             unsigned slot, int row) {
    listed_word &word = words[slot];
    const int sides = row < 3 && word.meshed >> 63 != 0 ? 2 : 1;
    for (int side = 0; side < sides; ++side) {
      const hb_word_points points = source.points_beside(first_word + places[slot], 2 * row + side);
      if (side == 0) { // an open mesh lacks the point before a row's first voxel
        const uint64_t lacking = (word.rows[row] ^ word.rows[row] >> 1 ^ points.cut[0]) & 1;
        word.first[row] = (Index)(first_point + points.first[0] - (int64_t)lacking);
      }
      if (row % 2 == 0) {
        word.first[4 + row + side] = (Index)(first_point + points.first[1]);
      }
      if (row < 2) {
        word.first[8 + 2 * row + side] = (Index)(first_point + points.first[2]);
      }
    }
  }

  // Notes the triangles of a cell for each thread, and gives how many they all have.
  __device__ int note_cells(int cell, int cell_count) {
    uint64_t entry = 0;
    uint32_t note = 0;
    if (cell < cell_count) {
      const int slot =
          hb_last_at_most(HB_TILE_WORDS, cell, [&](int at) { return cells_before[at]; });
      const int bit = hb_select_bit(words[slot].meshed, cell - cells_before[slot]);
      const hb_cells cells = hb_cells_of(words[slot].rows, beyond[slot]);
      entry = hb_cases[hb_cell_case(&cells, bit)];
      note = slot << slot_shift | bit << bit_shift;
    }
    const int triangles = hb_case_triangles(entry);
    uint32_t before = 0;
    uint32_t total = 0;
    Scan(scan).ExclusiveSum(triangles, before, total);
    for (int triangle = 0; triangle < HB_MOST_CELL_TRIANGLES; ++triangle) {
      if (triangle < triangles) {
        notes[before + triangle] = note | ((uint32_t)(entry >> bit_shift * triangle) & 0xFFF);
      }
    }
    return (int)total;
  }

  __device__ Index point_of(uint32_t note, int edge) const {
    const listed_word &word = words[note >> slot_shift];
    const edge_place &place = edges[edge];
    const unsigned x = (note >> bit_shift & 63) + place.step;
    const uint64_t cut = word.rows[place.row] ^ word.rows[place.other_row] >> place.along_x;
    return word.first[x < 64 ? edge - place.step : edge] + hb_ones_in(cut << 1 << (~x & 63));
  }

  __device__ void write_point(const Source &source, int64_t first_word, int64_t first_point,
                              int point) const {
    const int slot =
        hb_last_at_most(HB_TILE_WORDS, point, [&](int at) { return points_before[at]; });
    const int64_t word = first_word + places[slot];
    const hb_cells cells = hb_cells_of(words[slot].rows, beyond[slot]);
    uint64_t cut[3];
    hb_cut_edges_of(&source.cubes(), source.cube_word(word), &cells, cut);
    const int along_x = points_before[slot];
    const int along_y = along_x + hb_ones_in(cut[0]);
    const int along_z = along_y + hb_ones_in(cut[1]);
    const int axis = (point >= along_y) + (point >= along_z);
    const int bit = hb_select_bit(axis == 0   ? cut[0]
                                  : axis == 1 ? cut[1]
                                              : cut[2],
                                  point - (axis == 0   ? along_x
                                           : axis == 1 ? along_y
                                                       : along_z));
    source.write_point(word, cells, axis, bit, first_point + point);
  }

  __device__ void write_triangles(const Source &source, int64_t first_word, uint32_t total,
                                  bool mirrored, int64_t first_point, Index *corners) {
    for (unsigned item = threadIdx.x; item < 4 * (total >> 16); item += HB_TILE_WORDS) {
      number_row(source, first_word, first_point, item / 4, (int)item % 4);
    }
    const int thread = (int)threadIdx.x;
    const int per_turn = HB_TILE_WORDS / 3; // so that a thread keeps its corner
    const int cell_count = (int)(total & UINT16_MAX);
    for (int first_cell = 0; first_cell < cell_count; first_cell += HB_TILE_WORDS) {
      const int triangles = note_cells(first_cell + thread, cell_count);
      __syncthreads();
      for (int at = thread / 3; at < triangles && thread < 3 * per_turn; at += per_turn) {
        corners[3 * at + thread % 3] =
            point_of(notes[at], hb_case_edge(notes[at], 0, thread % 3, mirrored));
      }
      corners += 3 * triangles;
    }
  }
};

// A tile has one block for its points and one for its triangles, so that none takes long. The tiles
// are dealt from both ends, as the caps there take longest.
template <typename Source, typename Index>
static __global__ void __launch_bounds__(HB_TILE_WORDS, 10)
    hb_write_mesh(const HB_IN_PLACE Source source, bool mirrored, int64_t first_point,
                  Index *triangles) {
  __shared__ hb_tile_writer<Source, Index> writer;
  const unsigned tile = blockIdx.x % 2 == 0 ? blockIdx.x / 2 : gridDim.x - 1 - blockIdx.x / 2;
  const hb_counts before = source.before(tile);
  const hb_counts after = source.before(tile + 1);
  if (blockIdx.y == 0 ? after.points == before.points : after.triangles == before.triangles) {
    return;
  }
  const int64_t first_word = (int64_t)tile * HB_TILE_WORDS;
  const uint32_t total = writer.list(source, first_word, before.points);
  __syncthreads();
  if (blockIdx.y == 1) {
    writer.write_triangles(source, first_word, total, mirrored, first_point,
                           triangles + 3 * before.triangles);
    return;
  }
  const auto points = (int)(after.points - before.points);
  for (int point = (int)threadIdx.x; point < points; point += HB_TILE_WORDS) {
    writer.write_point(source, first_word, before.points, point);
  }
}

template <typename Source>
hb_status hb_launch_writing(const hb_surface *surface, const Source &source, int64_t words,
                            const hb_mesh *mesh) {
  const dim3 blocks((unsigned)hb_divide_up(words, HB_TILE_WORDS), 2);
  const auto launch = [&](auto *triangles) {
    hb_write_mesh<<<blocks, HB_TILE_WORDS, 0, hb_stream(surface->context)>>>(
        source, surface->mirrored, surface->first_point, triangles);
  };
  mesh->index_type == HB_INT32 ? launch((int32_t *)mesh->triangles)
                               : launch((int64_t *)mesh->triangles);
  return hb_cuda_status(surface->context, cudaGetLastError());
}

#endif
