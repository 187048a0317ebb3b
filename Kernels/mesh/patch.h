// A few triangles round one place, laid out so that another is tested against eight at a time.
//
// Most pairs are parted by the plane of the patch's triangle, or by one that stands on a side of
// it. Only the rest need the whole test of clash.h.
#ifndef HAUBERK_MESH_PATCH_H
#define HAUBERK_MESH_PATCH_H

#include "mesh/clash.h"
#include "mesh/fans.h"

#define HB_PATCH_ROOM (2 * HB_FAN_ROOM) // a fan, and its twin's
#define HB_PATCH_LANES 8

// It stands in for all the triangles that have either of two points.
typedef struct hb_patch {
  int32_t replaced[2];
  int count;
  hb_face faces[HB_PATCH_ROOM]; // the place is the first corner of each
} hb_patch;

HB_SHARED int32_t hb_leader_of(const hb_fans *fans, int32_t point) {
  return fans->leaders != NULL ? fans->leaders[point] : point;
}

HB_SHARED hb_face hb_fan_face(const hb_fans *fans, int32_t a, int32_t b, int32_t c) {
  hb_face face = {{hb_leader_of(fans, a), hb_leader_of(fans, b), hb_leader_of(fans, c)}, {{0}}};
  memcpy(face.at[0], fans->sites[a].at, sizeof face.at[0]);
  memcpy(face.at[1], fans->sites[b].at, sizeof face.at[0]);
  memcpy(face.at[2], fans->sites[c].at, sizeof face.at[0]);
  return face;
}

static inline void hb_start_patch(hb_patch *patch, int32_t a, int32_t b) {
  patch->replaced[0] = a;
  patch->replaced[1] = b;
  patch->count = 0;
}

// Leaves out the second side of a wall.
static inline void hb_add_fan(const hb_fans *fans, hb_patch *patch, const float at[3],
                              const int32_t *rim, int count) {
  const int before = patch->count;
  for (int i = 0; i < count; ++i) {
    hb_face *face = &patch->faces[patch->count];
    *face = hb_fan_face(fans, patch->replaced[0], rim[i], rim[i + 1 == count ? 0 : i + 1]);
    memcpy(face->at[0], at, sizeof face->at[0]);
    bool doubled = false;
    for (const hb_face *other = patch->faces; other < patch->faces + before; ++other) {
      doubled |= other->points[1] == face->points[2] && other->points[2] == face->points[1];
    }
    patch->count += !doubled;
  }
}

// Lengths are from the patch's place, in units of its size.
typedef struct hb_fences {
  int32_t points[2][HB_PATCH_LANES]; // the second and third corners
  float ways[4][3][HB_PATCH_LANES];  // the normal, and outwards from the side facing each corner
  float level[HB_PATCH_LANES];       // of the side that faces the place
  float doubt[HB_PATCH_LANES];       // of the normal
  float size[HB_PATCH_LANES];
} hb_fences;

HB_SHARED void hb_set_fences(hb_fences *fences, int lane, const hb_face *face, float unit) {
  float sides[3][3]; // anticlockwise, each facing its corner
  float ways[4][3];
  for (int axis = 0; axis < 3; ++axis) {
    sides[1][axis] = (face->at[0][axis] - face->at[2][axis]) * unit;
    sides[2][axis] = (face->at[1][axis] - face->at[0][axis]) * unit;
    sides[0][axis] = -sides[1][axis] - sides[2][axis];
  }
  hb_cross(sides[1], sides[2], ways[3]);
  for (int i = 0; i < 3; ++i) {
    hb_cross(sides[i], ways[3], ways[i]);
  }
  for (int i = 0; i < 12; ++i) {
    fences->ways[i / 3][i % 3][lane] = ways[i / 3][i % 3];
  }
  fences->points[0][lane] = face->points[1];
  fences->points[1][lane] = face->points[2];
  fences->level[lane] = hb_dot(ways[0], sides[2]);
  fences->doubt[lane] = HB_CLEARANCE * hb_taxi_length(sides[1]) * hb_taxi_length(sides[2]) + 1e-20F;
  fences->size[lane] = hb_taxi_length(sides[1]) + hb_taxi_length(sides[2]) + 1e-7F;
}

// A bit for each lane whose triangle may clash with `face`. `first` is any triangle of the patch.
HB_SHARED uint32_t hb_unfenced(const hb_fences *fences, const hb_face *first, float unit,
                               const hb_face *face) {
  float at[3][3];
  float far[3];
  for (int corner = 0; corner < 3; ++corner) {
    for (int axis = 0; axis < 3; ++axis) {
      at[corner][axis] = (face->at[corner][axis] - first->at[0][axis]) * unit;
    }
    far[corner] = hb_taxi_length(at[corner]);
  }
  uint32_t open = 0;
  HB_AS_VECTORS
  for (int lane = 0; lane < HB_PATCH_LANES; ++lane) {
    int32_t beyond[5] = {-1, -1, -1, -1, -1}; // each side, and the plane both ways
    int32_t shared = 0;
    HB_UNROLL
    for (int corner = 0; corner < 3; ++corner) {
      const int32_t point = face->points[corner];
      const int32_t is[3] = {-(point == first->points[0]), -(point == fences->points[0][lane]),
                             -(point == fences->points[1][lane])};
      const float doubt = fences->doubt[lane] * (far[corner] + fences->size[lane]);
      float along[4];
      HB_UNROLL
      for (int i = 0; i < 4; ++i) {
        along[i] = fences->ways[i][0][lane] * at[corner][0] +
                   fences->ways[i][1][lane] * at[corner][1] +
                   fences->ways[i][2][lane] * at[corner][2];
      }
      along[0] -= fences->level[lane];
      HB_UNROLL
      for (int i = 0; i < 3; ++i) {
        beyond[i] &= -(along[i] > doubt * fences->size[lane]) | is[(i + 1) % 3] | is[(i + 2) % 3];
      }
      beyond[3] &= -(along[3] > doubt) | is[0] | is[1] | is[2];
      beyond[4] &= -(-along[3] > doubt) | is[0] | is[1] | is[2];
      shared -= is[0] | is[1] | is[2];
    }
    const int32_t apart =
        beyond[0] | beyond[1] | beyond[2] | ((beyond[3] | beyond[4]) & -(shared < 2));
    open |= (uint32_t)(apart + 1) << lane;
  }
  return open;
}

#endif
