// Half a relaxation sweep of a run of tiles, on the CPU's lanes.
//
// A row has elements of the colour in every second lane, and the next row has them in the others.
// Weaving the two rows together keeps all lanes busy.
#ifndef HAUBERK_CHAINMAIL_RELAX_TILE_H
#define HAUBERK_CHAINMAIL_RELAX_TILE_H

#include "chainmail/rules.h"
#include "chainmail/tiles.h"
#include "runtime/word.h"

// Two rows, as indices from the start of a tile: the even lanes are one's, and the odd the other's.
typedef struct hb_rows {
  int64_t even;
  int64_t odd;
} hb_rows;

typedef struct hb_pair {
  hb_rows own;
  hb_rows beside[4]; // through the faces along y and z; a row's own where the lattice ends
} hb_pair;

#define HB_NO_FACE (-1)

// Defines a function that reads the pair's neighbours through a face, or its own lanes. `ends` has
// the bit of each face along x at which the lattice ends, where it goes round and reads no further.
#define HB_DEFINE_WEAVING(name, type, load)                                                        \
  HB_LANES hb_ints name(const type *values, const hb_pair *pair, int face, unsigned ends) {        \
    const hb_rows rows = face < 2 ? pair->own : pair->beside[face - 2];                            \
    const int step = (face == 1) - (face == 0);                                                    \
    if (step != 0 && (ends >> face & 1) != 0) {                                                    \
      return hb_rotate(hb_weave(load(values + rows.odd), load(values + rows.even)), step);         \
    }                                                                                              \
    return hb_weave(load(values + step + rows.even), load(values + step + rows.odd));              \
  }
HB_DEFINE_WEAVING(hb_woven, int32_t, hb_load)
HB_DEFINE_WEAVING(hb_woven_elements, hb_element, hb_load_elements)

// The links come first and then each component whole, as the registers hold no more than that.
HB_LANES bool hb_relax_pair(const hb_lattice *lattice, const hb_chainmail *mail, int table_rows,
                            bool committed, int64_t first, const hb_pair *pair, unsigned ends) {
  const hb_element *elements = lattice->elements + first;
  const hb_ints element = hb_woven_elements(elements, pair, HB_NO_FACE, ends);
  const hb_ints still = hb_is_still(element);
  if (!hb_any(hb_equal(still, hb_all(0)))) {
    return false;
  }
  hb_floats stiffness[6];
  hb_slacks slacks[6];
  hb_slacks totals[6];
  hb_floats all = hb_all_floats(HB_LEAST_STIFFNESS);
  HB_UNROLL
  for (int face = 0; face < 6; ++face) {
    const hb_ints neighbour = hb_woven_elements(elements, pair, face, ends);
    stiffness[face] = hb_stiffness_through(mail->table, table_rows, face, element, neighbour);
    slacks[face] = hb_slacks_through(mail->table, table_rows, face, element, neighbour);
    if (committed) {
      totals[face] = hb_slacks_through(mail->totals, table_rows, face, element, neighbour);
    }
    all = hb_plus(all, stiffness[face]);
  }
  const hb_floats give = hb_over(hb_all_floats(1), all);
  hb_ints steps = hb_all(0);
  HB_UNROLL
  for (int component = 0; component < 3; ++component) {
    int32_t *u = lattice->u[component] + first;
    const int32_t *rest = committed ? lattice->rest[component] + first : NULL;
    const hb_ints own = hb_woven(u, pair, HB_NO_FACE, ends);
    const hb_ints own_rest = committed ? hb_woven(rest, pair, HB_NO_FACE, ends) : own;
    hb_springs springs = hb_no_springs();
    HB_UNROLL
    for (int face = 0; face < 6; ++face) {
      hb_ints ahead = hb_subtract(hb_woven(u, pair, face, ends), own);
      if (committed) {
        hb_add_bounds(&springs, &totals[face], face, component, ahead);
        ahead = hb_subtract(ahead, hb_subtract(hb_woven(rest, pair, face, ends), own_rest));
      }
      hb_add_spring(&springs, stiffness[face], &slacks[face], face, component, ahead);
    }
    const hb_ints step = hb_unless(still, hb_spring_step(&springs, give));
    const hb_ints moved = hb_add(own, step);
    const hb_ints even = hb_weave(moved, hb_load(u + pair->own.even));
    const hb_ints odd = hb_weave(hb_load(u + pair->own.odd), moved);
    hb_store(u + pair->own.even, even);
    hb_store(u + pair->own.odd, odd);
    steps = hb_or(steps, step);
  }
  return hb_any(steps);
}

// The rows y and y + 1 of a tile's slice z.
HB_LANES hb_pair hb_pair_at(const hb_lattice *lattice, const hb_tile *tile, int y, int z,
                            int colour) {
  const int even_row = (z + colour) % 2;
  const int places[2][3] = {{0, y + even_row, z}, {0, y + 1 - even_row, z}};
  int64_t rows[2][5];
  for (int i = 0; i < 2; ++i) {
    rows[i][4] = hb_element_at(lattice, places[i]);
    HB_UNROLL
    for (int face = 2; face < 6; ++face) {
      const bool up = face % 2 == 1;
      const bool goes_on = places[i][face / 2] != (up ? HB_TILE - 1 : 0) ||
                           hb_tile_has_neighbour(lattice, tile, face);
      rows[i][face - 2] = rows[i][4] + (!goes_on ? 0 : up ? 1 : -1) * lattice->stride[face / 2];
    }
  }
  hb_pair pair = {.own = {rows[0][4], rows[1][4]}};
  for (int i = 0; i < 4; ++i) {
    pair.beside[i] = (hb_rows){rows[0][i], rows[1][i]};
  }
  return pair;
}

// Goes along whole rows. Tile by tile, the slices would crowd into a few sets of the cache.
// `committed` says whether there is a rest shape, and is a constant, as `table_rows` is.
HB_LANES uint64_t hb_relax_tiles(const hb_chainmail *mail, const hb_tile *first, uint64_t awake,
                                 int colour, int table_rows, bool committed) {
  const hb_lattice lattice = mail->model.body->lattice;
  const int last = lattice.tiles[0] - 1;
  uint64_t moved = 0;
  for (int z = 0; z < HB_TILE; ++z) {
    // Of what the next slice reads, only the one above it is new, and the rows at its edges.
    const bool is_last = first->place[2] * HB_TILE + z + 2 >= lattice.tiles[2] * HB_TILE;
    const int64_t ahead = is_last ? 0 : 2 * lattice.stride[2];
    for (int y = 0; y < HB_TILE; y += 2) {
      const hb_pair pair = hb_pair_at(&lattice, first, y, z, colour);
      // Alternate tiles, as a load that straddles the store just made would have to wait for it.
      for (int turn = 0; turn < 2; ++turn) {
        const int64_t wanted = (turn == 0 ? pair.own.even : pair.own.odd) + ahead;
        const hb_rows across = pair.beside[turn];
        const int64_t edge = ahead / 2 + (turn == 0 ? HB_MIN(across.even, across.odd)
                                                    : HB_MAX(across.even, across.odd));
        for (uint64_t left = awake & 0x5555555555555555U << turn; left != 0; left &= left - 1) {
          const int tile = hb_lowest_bit(left);
          const int x = first->place[0] + tile;
          const int64_t start = first->first + tile * HB_TILE;
          hb_fetch_element(&lattice, start + wanted);
          if (y == turn * (HB_TILE - 2)) {
            hb_fetch_element(&lattice, start + edge);
          }
          const unsigned ends = (unsigned)(x == 0) | (unsigned)(x == last) << 1;
          const bool any =
              ends == 0 ? hb_relax_pair(&lattice, mail, table_rows, committed, start, &pair, 0)
                        : hb_relax_pair(&lattice, mail, table_rows, committed, start, &pair, ends);
          moved |= (uint64_t)any << tile;
        }
      }
    }
  }
  return moved;
}

#endif
