// Writes the marching-cubes case table, in the layout of cases.h, to the file that it is given.
//
// The surface's trace on a cube face depends on that face's four corners alone, so the two cells
// that share it agree. The traces join into loops, and chords cut each loop into triangles. They
// stay out of the cube's faces, where they could coincide with the neighbouring cell's.
//
// A search chooses the chords. No two triangles of a case may clash, wherever their points lie. Nor
// may those of two labels in one cell, and two labels that fill a cell must share their wall.
#include "surface/generator/clashes.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define NO_EDGE (-1)
#define MOST_LOOPS 512
#define MOST_CUTS 42 // the ways to cut a loop of seven edges
#define TRIANGLES 220

typedef struct cut {
  int triangles[HB_MOST_CELL_TRIANGLES];
} cut;

typedef struct loop {
  int inside;
  int length;
  int edges[HB_CUBE_EDGES];
  int mask; // of the edges
  int twin; // the same loop of the opposite case, or else itself
  int cut_count;
  cut cuts[MOST_CUTS];
} loop;

static loop loops[MOST_LOOPS];
static int loop_count;

static int edge_end(int edge) { return hb_edge_start(edge) | 1 << hb_edge_axis(edge); }

static int edge_between(int corner, int other) {
  int edge = 0;
  while (hb_edge_start(edge) != (corner & other) || edge_end(edge) != (corner | other)) {
    ++edge;
  }
  return edge;
}

static bool share_a_face(int edge, int other) {
  const int varying =
      (edge_end(edge) | edge_end(other)) & ~(hb_edge_start(edge) & hb_edge_start(other));
  return varying != 7;
}

// Links the edge that enters each run of inside corners to the edge that leaves it.
static void trace_face(int inside, int axis, int side, int next[HB_CUBE_EDGES]) {
  const int base = side << axis;
  const int right = 1 << (axis + 2 - side) % 3;
  const int up = 1 << (axis + 1 + side) % 3;
  const int ring[4] = {base, base | right, base | right | up, base | up}; // anticlockwise outside
  for (int first = 0; first < 4; ++first) {
    const int before = ring[(first + 3) % 4];
    if ((inside >> ring[first] & 1) == 0 || (inside >> before & 1) != 0) {
      continue;
    }
    int last = first;
    while ((inside >> ring[(last + 1) % 4] & 1) != 0) {
      last = (last + 1) % 4;
    }
    next[edge_between(before, ring[first])] = edge_between(ring[last], ring[(last + 1) % 4]);
  }
}

// Lists the cuts, by clipping ears off the polygon of the `left` edges. The fans come first.
static void list_cuts(loop *of, int left, cut so_far) {
  int corners[HB_CUBE_EDGES];
  int count = 0;
  for (int i = 0; i < of->length; ++i) {
    corners[count] = of->edges[i];
    count += left >> of->edges[i] & 1;
  }
  for (int ear = 1; count >= 3 && ear <= count; ++ear) {
    const int before = corners[ear - 1];
    const int after = corners[(ear + 1) % count];
    if (count == 3 || !share_a_face(before, after)) {
      so_far.triangles[of->length - count] = 1 << before | 1 << corners[ear % count] | 1 << after;
      list_cuts(of, left & ~(1 << corners[ear % count]), so_far);
    }
  }
  for (int i = 0; count < 3 && i <= of->cut_count; ++i) {
    int alike = 0;
    for (int pair = 0; i < of->cut_count && pair < (of->length - 2) * (of->length - 2); ++pair) {
      alike += of->cuts[i].triangles[pair / (of->length - 2)] ==
               so_far.triangles[pair % (of->length - 2)];
    }
    if (alike == of->length - 2) {
      return;
    }
  }
  if (count < 3) {
    of->cuts[of->cut_count++] = so_far;
  }
}

static void find_loops(int inside) {
  int next[HB_CUBE_EDGES];
  for (int edge = 0; edge < HB_CUBE_EDGES; ++edge) {
    next[edge] = NO_EDGE;
  }
  for (int face = 0; face < 6; ++face) {
    trace_face(inside, face / 2, face % 2, next);
  }
  for (int first = 0, used = 0; first < HB_CUBE_EDGES; ++first) {
    if (next[first] == NO_EDGE || (used >> first & 1) != 0) {
      continue;
    }
    loop *made = &loops[loop_count];
    *made = (loop){.inside = inside, .twin = loop_count++};
    for (int edge = first; (made->mask >> edge & 1) == 0; edge = next[edge]) {
      made->edges[made->length++] = edge;
      made->mask |= 1 << edge;
    }
    used |= made->mask;
    list_cuts(made, made->mask, (cut){{0}});
    for (loop *other = loops; other < made; ++other) {
      bool reversed = other->inside + inside == HB_CASES - 1 && other->mask == made->mask;
      for (int i = 0; reversed && i < made->length; ++i) {
        reversed = next[other->edges[(i + 1) % made->length]] == other->edges[i];
      }
      if (reversed) {
        memcpy(made->cuts, other->cuts, sizeof made->cuts);
        made->twin = other->twin;
        other->twin = loop_count - 1;
      }
    }
  }
}

static int rank_of(int triangle) {
  const int a = hb_lowest_bit((uint64_t)triangle);
  const int b = hb_lowest_bit((uint64_t)(triangle - (1 << a)));
  const int c = hb_lowest_bit((uint64_t)(triangle - (1 << a) - (1 << b)));
  return a + b * (b - 1) / 2 + c * (c - 1) * (c - 2) / 6;
}

static bool cuts_clash(const loop *one, int its_cut, const loop *other, int other_cut) {
  static char known[2][TRIANGLES][TRIANGLES]; // 1 for apart, and 2 for a clash
  const bool anywhere = one->inside == other->inside;
  for (int i = 0; i < one->length - 2; ++i) {
    for (int j = 0; j < other->length - 2; ++j) {
      const int a = one->cuts[its_cut].triangles[i];
      const int b = other->cuts[other_cut].triangles[j];
      char *answer = &known[anywhere][rank_of(a)][rank_of(b)];
      if (*answer == 0) {
        *answer = clash(a, b, anywhere) ? 2 : 1;
      }
      if (*answer == 2) {
        return true;
      }
    }
  }
  return false;
}

// For each loop, a bit for each cut that is still possible.
typedef struct choices {
  uint64_t open[MOST_LOOPS];
} choices;

// Strikes out the cuts that clash with all that are left to a loop, and so on from those.
static bool follow(choices *now, int changed) {
  const loop *one = &loops[changed];
  for (int i = 0; i < loop_count; ++i) {
    const loop *other = &loops[i];
    if (i == changed || (one->inside != other->inside && (one->inside & other->inside) != 0)) {
      continue;
    }
    uint64_t kept = i == one->twin ? now->open[i] & now->open[changed] : 0;
    for (uint64_t own = i == one->twin ? 0 : now->open[changed]; own != 0; own &= own - 1) {
      for (uint64_t left = now->open[i] & ~kept; left != 0; left &= left - 1) {
        const int tried = hb_lowest_bit(left);
        kept |= (uint64_t)!cuts_clash(one, hb_lowest_bit(own), other, tried) << tried;
      }
    }
    if (kept != now->open[i]) {
      now->open[i] = kept;
      if (kept == 0 || !follow(now, i)) {
        return false;
      }
    }
  }
  return true;
}

// Hexagons get the first choice, and then the short loops. Of the orders tried on real labels, this
// one gives the smoothest surfaces.
static int turn_of(const loop *of) { return of->length == 6 ? 0 : of->length; }

// Leaves one cut to each loop.
static bool choose(choices *now) {
  int next = -1;
  for (int i = 0; i < loop_count; ++i) {
    if (hb_ones_in(now->open[i]) > 1 && (next < 0 || turn_of(&loops[i]) < turn_of(&loops[next]))) {
      next = i;
    }
  }
  for (uint64_t left = next >= 0 ? now->open[next] : 0; left != 0; left &= left - 1) {
    choices tried = *now;
    tried.open[next] = (uint64_t)1 << hb_lowest_bit(left);
    if (follow(&tried, next) && choose(&tried)) {
      *now = tried;
      return true;
    }
  }
  return next < 0;
}

static bool search(choices *now) {
  for (int i = 0; i < loop_count; ++i) {
    for (int tried = 0; tried < loops[i].cut_count; ++tried) {
      now->open[i] |= (uint64_t)!cuts_clash(&loops[i], tried, &loops[i], tried) << tried;
    }
  }
  bool possible = true;
  for (int i = 0; possible && i < loop_count; ++i) {
    possible = now->open[i] != 0 && follow(now, i);
  }
  return possible && choose(now);
}

// A triangle's corners come in the order of its loop.
static uint64_t with_loop(uint64_t entry, const loop *added, const cut *chosen) {
  for (int triangle = 0; triangle < added->length - 2; ++triangle) {
    int shift = 12 * hb_case_triangles(entry);
    for (int i = 0; i < added->length; ++i) {
      if ((chosen->triangles[triangle] >> added->edges[i] & 1) != 0) {
        entry |= (uint64_t)added->edges[i] << shift;
        shift += 4;
      }
    }
    entry += (uint64_t)1 << HB_CASE_COUNT_SHIFT;
  }
  return entry;
}

int main(int argc, char **argv) {
  for (int inside = 0; inside < HB_CASES; ++inside) {
    find_loops(inside);
  }
  choices chosen = {{0}};
  if (!search(&chosen)) {
    (void)fputs("the cases cannot be triangulated\n", stderr);
    return 1;
  }
  uint64_t entries[HB_CASES] = {0};
  for (int i = 0; i < loop_count; ++i) {
    uint64_t *entry = &entries[loops[i].inside];
    *entry = with_loop(*entry, &loops[i], &loops[i].cuts[hb_lowest_bit(chosen.open[i])]);
  }
  FILE *file = argc == 2 ? fopen(argv[1], "w") : NULL;
  if (file == NULL) {
    (void)fputs("give the path of one file that can be written\n", stderr);
    return 1;
  }
  for (int inside = 0; inside < HB_CASES; ++inside) {
    (void)fprintf(file, "0x%016" PRIx64 ",\n", entries[inside]);
  }
  return fclose(file) != 0;
}
