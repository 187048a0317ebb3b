// Writes the marching-cubes case table, in the layout of cases.h, to the file that it is given.
//
// The surface's trace on a cube face depends on that face's four corners alone, so the two cells
// that share it agree. The traces join into loops, and each loop becomes a fan. A fan's chords stay
// out of the cube's faces, where they could coincide with the neighbouring cell's.
#include "surface/cases.h"

#include <inttypes.h>
#include <stdio.h>

#define NO_EDGE (-1)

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

static bool can_be_hub(const int next[HB_CUBE_EDGES], int hub) {
  for (int edge = next[next[hub]]; next[edge] != hub; edge = next[edge]) {
    if (share_a_face(hub, edge)) {
      return false;
    }
  }
  return true;
}

// Fails if a loop has no hub, or the triangles do not fit in an entry.
static bool make_case(int inside, uint64_t *entry) {
  int next[HB_CUBE_EDGES];
  for (int edge = 0; edge < HB_CUBE_EDGES; ++edge) {
    next[edge] = NO_EDGE;
  }
  for (int face = 0; face < 6; ++face) {
    trace_face(inside, face / 2, face % 2, next);
  }
  *entry = 0;
  int triangles = 0;
  bool used[HB_CUBE_EDGES] = {false};
  for (int hub = 0; hub < HB_CUBE_EDGES; ++hub) {
    if (next[hub] == NO_EDGE || used[hub] || !can_be_hub(next, hub)) {
      continue;
    }
    used[hub] = used[next[hub]] = true;
    for (int edge = next[hub]; next[edge] != hub; edge = next[edge]) {
      if (triangles == HB_MOST_CELL_TRIANGLES) {
        return false;
      }
      used[next[edge]] = true;
      *entry |= (uint64_t)(hub | edge << 4 | next[edge] << 8) << 12 * triangles++;
    }
  }
  *entry |= (uint64_t)triangles << HB_CASE_COUNT_SHIFT;
  for (int edge = 0; edge < HB_CUBE_EDGES; ++edge) {
    if (next[edge] != NO_EDGE && !used[edge]) {
      return false;
    }
  }
  return true;
}

int main(int argc, char **argv) {
  uint64_t entries[HB_CASES];
  for (int inside = 0; inside < HB_CASES; ++inside) {
    if (!make_case(inside, &entries[inside])) {
      (void)fprintf(stderr, "case %d cannot be triangulated\n", inside);
      return 1;
    }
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
