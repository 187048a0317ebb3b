// Triangle meshes, as views of buffers that the caller owns.
#ifndef HAUBERK_MESH_H
#define HAUBERK_MESH_H

#include "hauberk/volume.h"

typedef struct hb_mesh {
  float *points;       // 3 * point_count physical coordinates
  float *normals;      // 3 * point_count, unit and outward; null for none
  void *triangles;     // 3 * triangle_count point numbers, counter-clockwise seen from outside
  hb_pixel index_type; // of `triangles`: HB_INT32 or HB_INT64
  hb_memory memory;    // of all three buffers
  int64_t point_count;
  int64_t triangle_count;
} hb_mesh;

// A stretch of a mesh's triangles, and of the points that only they use. Triangles hold the
// numbers that points have in the whole mesh.
typedef struct hb_part {
  int64_t label;  // 0 for an iso-surface
  int64_t voxels; // that have the label
  int64_t first_point;
  int64_t point_count;
  int64_t first_triangle;
  int64_t triangle_count;
} hb_part;

// The signed volume that a closed mesh encloses, in mm^3, and its area in mm^2; either place may be
// null. The sums are made on the CPU, and do not depend on the number of threads.
HB_API hb_status hb_mesh_measure(hb_context *context, const hb_mesh *mesh, double *volume,
                                 double *area);

// The same for each part. Either array may be null.
HB_API hb_status hb_mesh_measure_parts(hb_context *context, const hb_mesh *mesh,
                                       const hb_part *parts, int64_t part_count, double *volumes,
                                       double *areas);

#endif
