// Finding the points of the triangles that clash (clash.h), on either device.
//
// The first search lists the triangles of the cells that have no proof (cells.h), and a later one
// those of the cells round the points that have moved. In a list, pairs that share no point are
// sifted by their extents in nine directions. Pairs that share one are left to that point's ring.
// Lists come in any order, but what is found does not depend on it.
#ifndef HAUBERK_MESH_CROSSINGS_H
#define HAUBERK_MESH_CROSSINGS_H

#include "mesh/cells.h"
#include "mesh/rings.h"
#include "runtime/word.h"

#define HB_SIFT_BATCH 16

// The columns of the lists. Each of the first six holds three extents of nine bits, which wrap
// round, and a guard bit above each.
enum { HB_LIST_LOWS = 0, HB_LIST_HIGHS = 3, HB_LIST_POINTS = 6, HB_LIST_END = 9, HB_LIST_COLUMNS };
#define HB_EACH_EXTENT 0x100401U

// In the first column of highs.
#define HB_LISTED_WIDE (1U << 30)
#define HB_LISTED_FRESH (1U << 31)

enum { HB_HOME_WIDE = -1, HB_HOME_NONE = -2 };

// The counters.
enum { HB_COUNT_LISTS, HB_COUNT_FOUND, HB_COUNT_MOVED, HB_COUNTS };

// Points are known by their leaders, if the rings have any.
typedef struct hb_crossings {
  hb_rings rings;           // of the mesh as it is to be searched
  const int32_t *groups;    // null, or a number for each point: groups may cross each other
  const uint8_t *on_border; // for each point; or null, and the search finds them
  uint8_t *doubled;         // with leaders: for each triangle, whether it is a wall's second side

  int32_t round;  // the searches so far
  int32_t *found; // the points of the last search's clashes
  int32_t found_count;
  int32_t *moved; // the points for the next search
  int32_t *counts;
  int32_t *found_in, *moved_in, *checked_in; // for each point, the latest such round

  hb_cells cells;
  uint32_t most_slots;
  double most_cells; // that a triangle may enter
  int axis;          // whose extents are being sampled
  int64_t stride;    // between the samples
  double unit;       // in which they are summed
  int32_t *homes;    // for each triangle: its first cell's key, and three bits of its span's shape
  int32_t *lists;    // for each wanted slot, its number
  int32_t *first;    // for each list, and one more: where it starts
  int32_t *filled;
  uint32_t *columns[HB_LIST_COLUMNS];
} hb_crossings;

// Takes the first three members, and gives scratch arrays in the mesh's memory.
HB_EXTERN hb_status hb_find_crossings(hb_context *context, double reach, hb_crossings *work);

// Searches again, near the points given to hb_note_move() since the last search.
HB_EXTERN hb_status hb_find_new_crossings(hb_context *context, hb_crossings *work, int32_t moved);

HB_EXTERN hb_status hb_read_count(hb_context *context, const hb_crossings *work, int which,
                                  int32_t *count);

// True for just one of the threads that stamp a place with the same round.
HB_SHARED bool hb_stamp(int32_t *stamp, int32_t round) {
  const int32_t seen = hb_peek(stamp);
  return seen != round && hb_swap_if(stamp, seen, round) == seen;
}

HB_SHARED void hb_note_move(const hb_crossings *work, int32_t point) {
  if (hb_stamp(&work->moved_in[point], work->round + 1)) {
    work->moved[hb_take_ticket(&work->counts[HB_COUNT_MOVED])] = point;
  }
}

HB_SHARED hb_face hb_face_of(const hb_crossings *work, int32_t a, int32_t b, int32_t c) {
  hb_face face = {{a, b, c}, {{0}}};
  HB_UNROLL
  for (int i = 0; i < 9; ++i) {
    face.at[i / 3][i % 3] = hb_point_at(work->rings.mesh.points, face.points[i / 3])[i % 3];
  }
  return face;
}

HB_SHARED hb_face hb_triangle_face(const hb_crossings *work, int64_t triangle) {
  const hb_rings *rings = &work->rings;
  return hb_face_of(work, hb_ring_point(rings, 3 * triangle),
                    hb_ring_point(rings, 3 * triangle + 1), hb_ring_point(rings, 3 * triangle + 2));
}

HB_SHARED int32_t hb_group_of(const hb_crossings *work, int32_t point) {
  return work->groups != NULL ? work->groups[point] : 0;
}

HB_SHARED bool hb_is_doubled(const hb_crossings *work, int64_t triangle) {
  return work->doubled != NULL && work->doubled[triangle] != 0;
}

// Each pair is judged one way round, whichever way it was listed.
HB_SHARED void hb_judge_pair(const hb_crossings *work, const int32_t one[3],
                             const int32_t other[3]) {
  const int differing = one[0] != other[0] ? 0 : one[1] != other[1] ? 1 : 2;
  const int32_t *first = one[differing] < other[differing] ? one : other;
  const int32_t *second = first == one ? other : one;
  const hb_face faces[2] = {hb_face_of(work, first[0], first[1], first[2]),
                            hb_face_of(work, second[0], second[1], second[2])};
  if (hb_faces_clash(&faces[0], &faces[1])) {
    for (int i = 0; i < 6; ++i) {
      const int32_t point = i < 3 ? one[i] : other[i - 3];
      if (hb_stamp(&work->found_in[point], work->round)) {
        work->found[hb_take_ticket(&work->counts[HB_COUNT_FOUND])] = point;
      }
    }
  }
}

// Whether, seen along their summed normal, a point's triangles all face us and go round it once.
HB_SHARED bool hb_ring_is_flat(const hb_crossings *work, int32_t point) {
  const hb_rings *rings = &work->rings;
  const float *points = rings->mesh.points;
  const int32_t first = rings->first[point];
  const int32_t end = rings->first[point + 1];
  float way[3] = {0, 0, 0};
  float across[3] = {0, 0, 0};
  int turns = 0;
  bool facing = work->on_border[point] == 0;
  HB_UNROLL
  for (int pass = 0; pass < 2; ++pass) {
    for (int32_t at = first; at < end; ++at) {
      if (hb_is_doubled(work, rings->corners[at] / 3)) {
        continue;
      }
      float sides[2][3];
      float normal[3];
      hb_minus(hb_point_at(points, rings->ahead[at]), hb_point_at(points, point), sides[0]);
      hb_minus(hb_point_at(points, hb_ring_behind(rings, at)), hb_point_at(points, point),
               sides[1]);
      const float least = hb_least_lean(sides[0], sides[1], normal);
      if (pass == 0) {
        for (int axis = 0; axis < 3; ++axis) {
          way[axis] += normal[axis];
        }
      } else {
        facing &= hb_dot(normal, way) > least;
        const float to = hb_dot(sides[1], across);
        turns += (hb_dot(sides[0], across) <= 0) & (to > 0);
      }
    }
    const float unit = 1 / (hb_taxi_length(way) + 1e-30F);
    for (int axis = 0; axis < 3; ++axis) {
      way[axis] *= unit;
    }
    const bool steep = fabsf(way[0]) > fabsf(way[2]);
    across[0] = steep ? -way[1] : 0;
    across[1] = steep ? way[0] : -way[2];
    across[2] = steep ? 0 : way[1];
  }
  return facing && turns == 1;
}

HB_SHARED void hb_search_ring(const hb_crossings *work, int32_t point) {
  const hb_rings *rings = &work->rings;
  const int32_t end = rings->first[point + 1];
  if (hb_ring_is_flat(work, point)) {
    return;
  }
  for (int32_t at = rings->first[point]; at < end; ++at) {
    const int32_t one[3] = {point, rings->ahead[at], hb_ring_behind(rings, at)};
    for (int32_t next = hb_is_doubled(work, rings->corners[at] / 3) ? end : at + 1; next < end;
         ++next) {
      const int32_t other[3] = {point, rings->ahead[next], hb_ring_behind(rings, next)};
      if (!hb_is_doubled(work, rings->corners[next] / 3)) {
        hb_judge_pair(work, one, other);
      }
    }
  }
}

#endif
