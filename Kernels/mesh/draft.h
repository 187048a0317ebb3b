// A mesh that is being finished: checked, and in the memory of the device that works on it.
#ifndef HAUBERK_MESH_DRAFT_H
#define HAUBERK_MESH_DRAFT_H

#include "mesh/mesh.h"
#include "runtime/fold.h"

#include <math.h>

// Its points and corners can be numbered by int32_t.
typedef struct hb_draft {
  hb_mesh mesh;
  const hb_part *parts; // in the mesh's memory
  int64_t part_count;
  double reach; // the largest coordinate, in magnitude
} hb_draft;

// Checks the contents of a mesh in the working memory. `parts`, in host memory, may be null.
HB_EXTERN hb_status hb_start_draft(hb_context *context, const hb_mesh *mesh, const hb_part *parts,
                                   int64_t part_count, hb_draft *draft);

// Chooses a device for work that takes one core `cpu_ms` for each triangle, and gives the mesh in
// its memory. The normals get a place there, but are not copied.
HB_EXTERN hb_status hb_bring_mesh(hb_context *context, const hb_mesh *mesh, double cpu_ms,
                                  hb_mesh *local);

// Copies each of the three arrays that both meshes have, by the counts of `from`.
HB_EXTERN hb_status hb_copy_mesh(hb_context *context, const hb_mesh *to, const hb_mesh *from);

HB_SHARED int32_t hb_corner_point(const hb_mesh *mesh, int64_t corner) {
  return (int32_t)hb_load_corner(mesh, corner);
}

HB_SHARED const float *hb_point_at(const float *points, int64_t point) {
  return points + 3 * point;
}

// The last part that starts no later than the point.
HB_SHARED int64_t hb_part_of_point(const hb_draft *draft, int64_t point) {
  int64_t at = 0;
  for (int64_t span = draft->part_count; span > 1; span -= span >> 1) {
    at += draft->parts[at + (span >> 1)].first_point <= point ? span >> 1 : 0;
  }
  return at;
}

// Far enough below FLT_MAX that no sum of a filter overflows.
#define HB_FARTHEST_POINT 1e25F

typedef hb_draft hb_check_point_step;
HB_SHARED hb_tally hb_check_point(const hb_draft *draft, int64_t point) {
  float most = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const float size = fabsf(draft->mesh.points[3 * point + axis]);
    most = size <= HB_FARTHEST_POINT ? HB_MAX(most, size) : HUGE_VALF;
  }
  return hb_tally_of(0, most);
}

// Gives, for a stray triangle, how far it is from the end.
typedef hb_draft hb_check_triangle_step;
HB_SHARED hb_tally hb_check_triangle(const hb_draft *draft, int64_t triangle) {
  const hb_mesh *mesh = &draft->mesh;
  const hb_part *part = &draft->parts[hb_part_of_point(draft, hb_load_corner(mesh, 3 * triangle))];
  bool fits = (uint64_t)(triangle - part->first_triangle) < (uint64_t)part->triangle_count;
  for (int corner = 0; corner < 3; ++corner) {
    const uint64_t point = (uint64_t)hb_load_corner(mesh, 3 * triangle + corner);
    fits &= point - (uint64_t)part->first_point < (uint64_t)part->point_count;
  }
  return hb_tally_of(0, fits ? 0 : (double)(mesh->triangle_count - triangle));
}

#define HB_DRAFT_FOLDS(X) X(hb_check_point) X(hb_check_triangle)
HB_DRAFT_FOLDS(HB_DECLARE_FOLD)

#endif
