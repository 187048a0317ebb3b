// Whether two triangles clash: cross, touch, or fold flat on each other.
//
// They are apart only if a plane is found between them, with room to spare for all that floats
// round off. Any plane will do, however roughly it was found, so a mistake can only be a false
// alarm, about a pair that all but touches.
#ifndef HAUBERK_MESH_CLASH_H
#define HAUBERK_MESH_CLASH_H

#include "math/vector.h"

// The gap that a pair needs, as a share of its size: some hundred times the rounding.
#define HB_CLEARANCE 3e-5F

// The squared tangent of 2 degrees. TetGen takes neighbours within 0.1 for overlapping.
#define HB_LEAST_FOLD 1.2e-3F

// Corners with the same number are shared.
typedef struct hb_face {
  int32_t points[3];
  float at[3][3];
} hb_face;

HB_SHARED void hb_minus(const float a[3], const float b[3], float difference[3]) {
  for (int axis = 0; axis < 3; ++axis) {
    difference[axis] = a[axis] - b[axis];
  }
}

HB_SHARED float hb_taxi_length(const float vector[3]) {
  return fabsf(vector[0]) + fabsf(vector[1]) + fabsf(vector[2]);
}

HB_SHARED float hb_least_of(float a, float b, float c) { return HB_MIN(a, HB_MIN(b, c)); }
HB_SHARED float hb_most_of(float a, float b, float c) { return HB_MAX(a, HB_MAX(b, c)); }

// Both triangles' corners, from the first of all, and scaled so that no coordinate is beyond 1.
typedef struct hb_pair {
  float at[6][3];
} hb_pair;

HB_SHARED bool hb_apart_along(const hb_pair *pair, const float way[3]) {
  float along[6];
  HB_UNROLL
  for (int i = 1; i < 6; ++i) {
    along[i] = hb_dot(pair->at[i], way);
  }
  const float ahead = hb_least_of(along[3], along[4], along[5]) - hb_most_of(0, along[1], along[2]);
  const float behind =
      hb_least_of(0, along[1], along[2]) - hb_most_of(along[3], along[4], along[5]);
  return HB_MAX(ahead, behind) > HB_CLEARANCE * hb_taxi_length(way) + 1e-30F;
}

// For triangles that share nothing.
HB_SHARED bool hb_strangers_clash(const hb_pair *pair) {
  float way[3];
  for (int axis = 0; axis < 3; ++axis) {
    way[axis] = pair->at[3][axis] + pair->at[4][axis] + pair->at[5][axis] - pair->at[1][axis] -
                pair->at[2][axis];
  }
  if (hb_apart_along(pair, way)) {
    return false;
  }
  float ways[8][3]; // the six sides, and the two normals
  HB_UNROLL
  for (int i = 0; i < 6; ++i) {
    hb_minus(pair->at[i % 3 == 2 ? i - 2 : i + 1], pair->at[i], ways[i]);
  }
  hb_cross(ways[0], ways[1], ways[6]);
  hb_cross(ways[3], ways[4], ways[7]);
  bool apart = hb_apart_along(pair, ways[6]) || hb_apart_along(pair, ways[7]);
  HB_UNROLL
  for (int i = 0; i < 15; ++i) {
    if (!apart) {
      hb_cross(ways[i < 6 ? i : (i - 6) / 3], ways[i < 6 ? 6 + i / 3 : 3 + i % 3], way);
      apart = hb_apart_along(pair, way);
    }
  }
  return !apart;
}

HB_SHARED bool hb_all_lean(float rays[4][3], const float way[3]) {
  const float first = HB_MIN(hb_dot(rays[0], way), hb_dot(rays[1], way));
  const float second = HB_MIN(hb_dot(rays[2], way), hb_dot(rays[3], way));
  return HB_MIN(first, second) > HB_CLEARANCE * hb_taxi_length(way) + 1e-30F;
}

// For triangles that share their first corner. They are apart if one's sides, and the other's
// reversed, all lean one way. The best way is as far from two or three of those as from each other.
HB_SHARED bool hb_wedges_clash(const hb_pair *pair) {
  float rays[4][3];
  HB_UNROLL
  for (int i = 0; i < 4; ++i) {
    const float *side = pair->at[i < 2 ? i + 1 : i + 2];
    const float scale = (i < 2 ? 1.0F : -1.0F) / sqrtf(hb_dot(side, side) + 1e-30F);
    for (int axis = 0; axis < 3; ++axis) {
      rays[i][axis] = scale * side[axis];
    }
  }
  float way[3];
  for (int axis = 0; axis < 3; ++axis) {
    way[axis] = rays[0][axis] + rays[1][axis] + rays[2][axis] + rays[3][axis];
  }
  bool apart = hb_all_lean(rays, way);
  HB_UNROLL
  for (int i = 0; i < 6; ++i) {
    if (!apart) {
      for (int axis = 0; axis < 3; ++axis) {
        way[axis] = rays[i % 4][axis] + rays[(i + 1 + i / 4) % 4][axis];
      }
      apart = hb_all_lean(rays, way);
    }
  }
  HB_UNROLL
  for (int i = 0; i < 4; ++i) {
    if (!apart) {
      float sides[2][3];
      hb_minus(rays[(i + 1) % 4], rays[i], sides[0]);
      hb_minus(rays[(i + 2) % 4], rays[i], sides[1]);
      hb_cross(sides[0], sides[1], way);
      const float sign = hb_dot(way, rays[i]) < 0 ? -1.0F : 1.0F;
      for (int axis = 0; axis < 3; ++axis) {
        way[axis] *= sign;
      }
      apart = hb_all_lean(rays, way);
    }
  }
  return !apart;
}

// For triangles that share the side from the first corner to `hinge`.
HB_SHARED bool hb_wings_clash(const float hinge[3], const float one[3], const float other[3]) {
  float normals[2][3];
  float sine[3];
  hb_cross(hinge, one, normals[0]);
  hb_cross(hinge, other, normals[1]);
  const float unit = 1 / (hb_taxi_length(hinge) + 1e-15F);
  const float sizes[2] = {hb_taxi_length(normals[0]), hb_taxi_length(normals[1])};
  if (!(sizes[0] * unit > HB_CLEARANCE * hb_taxi_length(one) &&
        sizes[1] * unit > HB_CLEARANCE * hb_taxi_length(other))) {
    return true; // too thin to have a normal
  }
  for (int i = 0; i < 6; ++i) {
    normals[i / 3][i % 3] /= sizes[i / 3];
  }
  hb_cross(normals[0], normals[1], sine);
  const float cosine = hb_dot(normals[0], normals[1]);
  return cosine > 0 && hb_dot(sine, sine) < HB_LEAST_FOLD * cosine * cosine;
}

// A wall that two labels share is no clash.
HB_SHARED bool hb_faces_clash(const hb_face *one, const hb_face *other) {
  int shared = 0;
  int first[2] = {0, 0}; // a shared corner of each
  HB_UNROLL
  for (int i = 0; i < 9; ++i) {
    const bool same = one->points[i / 3] == other->points[i % 3];
    shared += same;
    first[0] = same ? i / 3 : first[0];
    first[1] = same ? i % 3 : first[1];
  }
  if (shared >= 3) {
    return false;
  }
  hb_pair pair;
  float size = 1e-30F;
  HB_UNROLL
  for (int i = 0; i < 6; ++i) {
    hb_minus((i < 3 ? one : other)->at[(first[i / 3] + i) % 3], one->at[first[0]], pair.at[i]);
    size = HB_MAX(size, hb_longest(pair.at[i]));
  }
  const float unit = 1 / size;
  HB_UNROLL
  for (int i = 0; i < 18; ++i) {
    pair.at[i / 3][i % 3] *= unit;
  }
  if (shared < 2) {
    return shared == 0 ? hb_strangers_clash(&pair) : hb_wedges_clash(&pair);
  }
  const int32_t next = one->points[(first[0] + 1) % 3];
  const int hinge =
      next == other->points[(first[1] + 1) % 3] || next == other->points[(first[1] + 2) % 3] ? 1
                                                                                             : 2;
  const int wing = one->points[(first[0] + hinge) % 3] == other->points[(first[1] + 1) % 3] ? 5 : 4;
  return hb_wings_clash(pair.at[hinge], pair.at[3 - hinge], pair.at[wing]);
}

#endif
