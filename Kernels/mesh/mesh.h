// Checking a mesh, and reaching into its buffers.
#ifndef HAUBERK_MESH_MESH_H
#define HAUBERK_MESH_MESH_H

#include "hauberk/mesh.h"
#include "runtime/call.h"

// Checks a mesh's counts, index type, memory and pointers, but not its contents.
HB_EXTERN hb_status hb_mesh_check(hb_context *context, const hb_mesh *mesh);

// Also checks that the parts cover it.
HB_EXTERN hb_status hb_parts_check(hb_context *context, const hb_mesh *mesh, const hb_part *parts,
                                   int64_t part_count);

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

HB_SHARED int64_t hb_load_corner(const hb_mesh *mesh, int64_t corner) {
  return mesh->index_type == HB_INT32 ? ((const int32_t *)mesh->triangles)[corner]
                                      : ((const int64_t *)mesh->triangles)[corner];
}

#endif
