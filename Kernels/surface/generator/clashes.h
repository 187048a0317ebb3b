// Whether two triangles of one cell meet anywhere but in the corners and the side that they share.
//
// A triangle is a set of three of the cube's edges, one bit each. All arithmetic is in integers.
#ifndef HAUBERK_SURFACE_GENERATOR_CLASHES_H
#define HAUBERK_SURFACE_GENERATOR_CLASHES_H

#include "runtime/word.h"
#include "surface/cases.h"

#define CUBE_SIDE 512

typedef struct vector {
  int64_t x, y, z;
} vector;

static vector minus(vector a, vector b) { return (vector){a.x - b.x, a.y - b.y, a.z - b.z}; }
static int64_t dot(vector a, vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static vector cross(vector a, vector b) {
  return (vector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static vector point_on(int edge, int along) {
  int64_t at[3];
  for (int axis = 0; axis < 3; ++axis) {
    at[axis] = axis == hb_edge_axis(edge) ? along : CUBE_SIDE * (hb_edge_start(edge) >> axis & 1);
  }
  return (vector){at[0], at[1], at[2]};
}

static bool apart_along(vector axis, const vector side[2], const vector triangle[3]) {
  int above = 0;
  int below = 0;
  for (int pair = 0; pair < 6; ++pair) {
    const int64_t gap = dot(axis, minus(side[pair % 2], triangle[pair / 2]));
    above += gap > 0;
    below += gap < 0;
  }
  return above == 6 || below == 6;
}

static bool side_meets(vector from, vector to, const vector triangle[3]) {
  const vector side[2] = {from, to};
  const vector way = minus(to, from);
  const vector normal = cross(minus(triangle[1], triangle[0]), minus(triangle[2], triangle[0]));
  bool apart =
      apart_along(normal, side, triangle) || apart_along(cross(normal, way), side, triangle);
  for (int i = 0; i < 3 && !apart; ++i) {
    const vector other = minus(triangle[(i + 1) % 3], triangle[i]);
    apart = apart_along(cross(way, other), side, triangle) ||
            apart_along(cross(normal, other), side, triangle);
  }
  return !apart;
}

// Gives the corners with the shared ones first.
static void place_corners(int triangle, int shared, const int along[HB_CUBE_EDGES], vector at[3]) {
  int count = 0;
  for (int bits = shared | (triangle & ~shared) << HB_CUBE_EDGES; bits != 0; bits &= bits - 1) {
    const int edge = hb_lowest_bit((uint64_t)bits) % HB_CUBE_EDGES;
    at[count++] = point_on(edge, along[edge]);
  }
}

static bool clash_at(int one, int other, const int along[HB_CUBE_EDGES]) {
  const int shared = hb_ones_in((uint64_t)(one & other));
  vector a[3] = {{0}};
  vector b[3] = {{0}};
  place_corners(one, one & other, along, a);
  place_corners(other, one & other, along, b);
  if (shared == 2) {
    const vector hinge = minus(a[1], a[0]);
    const vector normal = cross(hinge, minus(a[2], a[0]));
    const vector wing = minus(b[2], a[0]);
    return dot(normal, wing) == 0 && dot(normal, cross(hinge, wing)) > 0;
  }
  bool meets = false;
  for (int i = shared; i < 3 - shared; ++i) {
    meets = meets || side_meets(a[i], a[(i + 1) % 3], b) || side_meets(b[i], b[(i + 1) % 3], a);
  }
  return meets;
}

// With `anywhere`, each point is tried at both ends of its edge as well as in the middle.
static bool clash(int one, int other, bool anywhere) {
  const int places[3] = {CUBE_SIDE / 2, 1, CUBE_SIDE - 1};
  for (int trial = 0;; ++trial) {
    int along[HB_CUBE_EDGES];
    int digits = trial;
    for (int edge = 0; edge < HB_CUBE_EDGES; ++edge) {
      along[edge] = places[digits % 3];
      digits /= ((one | other) >> edge & 1) != 0 ? 3 : 1;
    }
    if (digits > 0 || (trial > 0 && !anywhere)) {
      return false;
    }
    if (clash_at(one, other, along)) {
      return true;
    }
  }
}

#endif
