// A counted surface, and the passes that each device provides for it.
#ifndef HAUBERK_SURFACE_STATE_H
#define HAUBERK_SURFACE_STATE_H

#include "hauberk/surface.h"
#include "surface/vertex.h"

struct hb_surface {
  hb_context *context;
  hb_memory memory; // of the field and the cubes
  void *voxel_copy; // null when the caller's voxels are used in place
  hb_field field;
  hb_cubes cubes;
  bool mirrored;       // the grid is left-handed
  int64_t first_point; // added to every point number
  hb_totals totals;
};

// Fill the cubes' arrays and the totals.
HB_EXTERN hb_status hb_surface_count_cpu(hb_surface *surface);
HB_EXTERN hb_status hb_surface_count_cuda(hb_surface *surface);

// `mesh` is in the surface's memory.
HB_EXTERN hb_status hb_surface_write_cpu(const hb_surface *surface, const hb_mesh *mesh);
HB_EXTERN hb_status hb_surface_write_cuda(const hb_surface *surface, const hb_mesh *mesh);

// Checks a mesh's counts, index type, memory and pointers, but not its contents.
HB_EXTERN hb_status hb_mesh_check(hb_context *context, const hb_mesh *mesh);

HB_SHARED size_t hb_mesh_point_bytes(const hb_mesh *mesh) {
  return 3 * sizeof(float) * (size_t)mesh->point_count;
}

HB_SHARED size_t hb_mesh_triangle_bytes(const hb_mesh *mesh) {
  return (mesh->index_type == HB_INT32 ? 12 : 24) * (size_t)mesh->triangle_count;
}

HB_SHARED void hb_store_corner(const hb_mesh *mesh, int64_t corner, int64_t point) {
  if (mesh->index_type == HB_INT32) {
    ((int32_t *)mesh->triangles)[corner] = (int32_t)point;
  } else {
    ((int64_t *)mesh->triangles)[corner] = point;
  }
}

#endif
