// The triangles round each point, and the normals that they give.
//
// A ring lists its corners in rising order, so a sum round it is the same on any device.
#ifndef HAUBERK_MESH_RINGS_H
#define HAUBERK_MESH_RINGS_H

#include "math/vector.h"
#include "mesh/weld.h"
#include "runtime/scan.h"

#define HB_RING_BATCH 8

typedef struct hb_rings {
  hb_mesh mesh;
  const int32_t *leaders; // null, or for each point the one that stands for it (weld.h)
  int32_t *first;         // for each point, and one more: where its ring starts in the next two
  int32_t *corners;
  int32_t *ahead; // the point at the triangle's next corner; and then a batch of zeros
} hb_rings;

// Gives scratch arrays in the mesh's memory. With `leaders`, only they have rings.
HB_EXTERN hb_status hb_find_rings(hb_context *context, const hb_draft *draft,
                                  const int32_t *leaders, hb_rings *rings);
HB_EXTERN void hb_release_rings(hb_context *context, const hb_rings *rings);

// From rings without leaders.
HB_EXTERN hb_status hb_write_normals(hb_context *context, hb_rings *rings);

HB_SHARED int32_t hb_ring_point(const hb_rings *rings, int64_t corner) {
  const int32_t point = hb_corner_point(&rings->mesh, corner);
  HB_ASSERT(point >= 0 && point < rings->mesh.point_count);
  return rings->leaders != NULL ? rings->leaders[point] : point;
}

HB_SHARED int32_t hb_corner_ahead(int32_t corner) { return corner + (corner % 3 == 2 ? -2 : 1); }
HB_SHARED int32_t hb_corner_behind(int32_t corner) { return corner + (corner % 3 == 0 ? 2 : -1); }

HB_SHARED int32_t hb_ring_behind(const hb_rings *rings, int32_t at) {
  return hb_ring_point(rings, hb_corner_behind(rings->corners[at]));
}

// Inside a surface, each neighbour is as often ahead of a point as behind it. `left_out` is null,
// or has a flag for each triangle.
HB_SHARED bool hb_ring_is_open(const hb_rings *rings, const uint8_t *left_out, int64_t point) {
  uint64_t balance = 0;
  for (int32_t at = rings->first[point]; at < rings->first[point + 1]; ++at) {
    if (left_out == NULL || left_out[rings->corners[at] / 3] == 0) {
      balance += hb_hash_word((uint64_t)rings->ahead[at]) -
                 hb_hash_word((uint64_t)hb_ring_behind(rings, at));
    }
  }
  return balance != 0;
}

// A vector that loads in one instruction.
typedef struct hb_shift {
#ifdef __cplusplus
  alignas(16) float along[4];
#else
  _Alignas(16) float along[4];
#endif
} hb_shift;

// The sum of the values of a point's neighbours.
HB_SHARED hb_shift hb_sum_round(const hb_rings *rings, const hb_shift *values, int64_t point) {
  const int32_t end = rings->first[point + 1];
  hb_shift total = {{0, 0, 0, 0}};
#if HB_GNU && !defined(__CUDACC__)
  // A core cannot foresee the rings' lengths, so it takes whole batches, and gives the points
  // beyond the ring no weight. The result has the same bits as the plain form's.
  typedef float lanes __attribute__((vector_size(sizeof(hb_shift)), may_alias));
  static const float ramp[2 * HB_RING_BATCH] = {1, 1, 1, 1, 1, 1, 1, 1};
  lanes sum = {0, 0, 0, 0};
  for (int64_t at = rings->first[point]; at < end; at += HB_RING_BATCH) {
    const float *weights = ramp + HB_RING_BATCH - HB_MIN(end - at, HB_RING_BATCH);
    HB_UNROLL
    for (int i = 0; i < HB_RING_BATCH; ++i) {
      sum += weights[i] * ((const lanes *)values)[rings->ahead[at + i]];
    }
  }
  *(lanes *)&total = sum;
#else
  for (int32_t at = rings->first[point]; at < end; ++at) {
    const hb_shift other = values[rings->ahead[at]];
    for (int lane = 0; lane < 4; ++lane) {
      total.along[lane] += other.along[lane];
    }
  }
#endif
  return total;
}

// Until the rings are ordered, `ahead` holds each corner's place in its ring.
typedef hb_rings hb_count_corner_step;
HB_SHARED void hb_count_corner(const hb_rings *rings, int64_t corner) {
  rings->ahead[corner] = hb_take_ticket(&rings->first[hb_ring_point(rings, corner)]);
}

typedef hb_rings hb_file_corner_step;
HB_SHARED void hb_file_corner(const hb_rings *rings, int64_t corner) {
  rings->corners[rings->first[hb_ring_point(rings, corner)] + rings->ahead[corner]] =
      (int32_t)corner;
}

// Shell's sort, which is an insertion sort for all but the hub of a large fan.
typedef hb_rings hb_order_ring_step;
HB_SHARED void hb_order_ring(const hb_rings *rings, int64_t point) {
  const int32_t first = rings->first[point];
  const int32_t count = rings->first[point + 1] - first;
  HB_ASSERT(count >= 0);
  int32_t *corners = rings->corners + first;
  int32_t gap = 1;
  while (gap < count / 9) {
    gap = 3 * gap + 1;
  }
  for (; gap > 0; gap /= 3) {
    for (int32_t i = gap; i < count; ++i) {
      const int32_t corner = corners[i];
      int32_t at = i;
      for (; at >= gap && corners[at - gap] > corner; at -= gap) {
        corners[at] = corners[at - gap];
      }
      corners[at] = corner;
    }
  }
}

typedef hb_rings hb_look_ahead_step;
HB_SHARED void hb_look_ahead(const hb_rings *rings, int64_t at) {
  rings->ahead[at] = hb_ring_point(rings, hb_corner_ahead(rings->corners[at]));
}

// Twice the area of the triangle of three points, along its normal.
HB_SHARED void hb_facing(const float *a, const float *b, const float *c, double facing[3]) {
  const double u[3] = {(double)b[0] - a[0], (double)b[1] - a[1], (double)b[2] - a[2]};
  const double v[3] = {(double)c[0] - a[0], (double)c[1] - a[1], (double)c[2] - a[2]};
  hb_cross_d(u, v, facing);
}

typedef hb_rings hb_write_normal_step;
HB_SHARED void hb_write_normal(const hb_rings *rings, int64_t point) {
  const float *points = rings->mesh.points;
  double sum[3] = {0, 0, 0};
  for (int32_t at = rings->first[point]; at < rings->first[point + 1]; ++at) {
    const int32_t behind = hb_corner_point(&rings->mesh, hb_corner_behind(rings->corners[at]));
    double facing[3];
    hb_facing(hb_point_at(points, point), hb_point_at(points, rings->ahead[at]),
              hb_point_at(points, behind), facing);
    for (int axis = 0; axis < 3; ++axis) {
      sum[axis] += facing[axis];
    }
  }
  const double length = hb_length_d(sum);
  const double scale = length > 0 ? 1 / length : 0;
  float *normal = rings->mesh.normals + 3 * point;
  normal[0] = (float)(sum[0] * scale);
  normal[1] = (float)(sum[1] * scale);
  normal[2] = length > 0 ? (float)(sum[2] * scale) : 1;
}

#define HB_RING_STEPS(X)                                                                           \
  X(hb_count_corner) X(hb_file_corner) X(hb_order_ring) X(hb_look_ahead) X(hb_write_normal)
HB_RING_STEPS(HB_DECLARE_MAP)

#endif
