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

// The signed volume that a closed mesh encloses, in mm^3, and its area in mm^2; either place may be
// null. The sums are made on the CPU, and do not depend on the number of threads.
HB_API hb_status hb_mesh_measure(hb_context *context, const hb_mesh *mesh, double *volume,
                                 double *area);

#endif
