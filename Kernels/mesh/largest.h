// Keeping each part's largest shell: marks its points and triangles, numbers them, and copies them.
#ifndef HAUBERK_MESH_LARGEST_H
#define HAUBERK_MESH_LARGEST_H

#include "mesh/shells.h"

// Gives the draft new scratch arrays. `parts` are the draft's in host memory, and follow it.
HB_EXTERN hb_status hb_keep_largest_shells(hb_context *context, hb_draft *draft, hb_part *parts);

// The same for the shells with a flag in `chosen`, which is in host memory. Releases `shells`.
HB_EXTERN hb_status hb_keep_shells(hb_context *context, const hb_shells *shells,
                                   const uint8_t *chosen, hb_draft *draft, hb_part *parts);

typedef struct hb_sifting {
  hb_draft draft;
  const int32_t *shell_of_point;
  const uint8_t *chosen;     // for each shell
  int32_t *points_before;    // of those that are kept; and one more
  int32_t *triangles_before; // likewise
  hb_mesh kept;
  hb_part *kept_parts;
} hb_sifting;

typedef hb_sifting hb_sift_point_step;
HB_SHARED void hb_sift_point(const hb_sifting *work, int64_t point) {
  work->points_before[point] = work->chosen[work->shell_of_point[point]];
}

typedef hb_sifting hb_sift_triangle_step;
HB_SHARED void hb_sift_triangle(const hb_sifting *work, int64_t triangle) {
  work->triangles_before[triangle] =
      work->points_before[hb_corner_point(&work->draft.mesh, 3 * triangle)];
}

typedef hb_sifting hb_carry_kept_point_step;
HB_SHARED void hb_carry_kept_point(const hb_sifting *work, int64_t point) {
  const int64_t to = work->points_before[point];
  for (int axis = 0; axis < 3 && work->points_before[point + 1] > to; ++axis) {
    work->kept.points[3 * to + axis] = work->draft.mesh.points[3 * point + axis];
    if (work->kept.normals != NULL) {
      work->kept.normals[3 * to + axis] = work->draft.mesh.normals[3 * point + axis];
    }
  }
}

typedef hb_sifting hb_carry_kept_triangle_step;
HB_SHARED void hb_carry_kept_triangle(const hb_sifting *work, int64_t triangle) {
  const int64_t to = work->triangles_before[triangle];
  for (int corner = 0; corner < 3 && work->triangles_before[triangle + 1] > to; ++corner) {
    hb_store_corner(&work->kept, 3 * to + corner,
                    work->points_before[hb_corner_point(&work->draft.mesh, 3 * triangle + corner)]);
  }
}

typedef hb_sifting hb_carry_kept_part_step;
HB_SHARED void hb_carry_kept_part(const hb_sifting *work, int64_t number) {
  hb_part part = work->draft.parts[number];
  const int32_t *points = work->points_before + part.first_point;
  const int32_t *triangles = work->triangles_before + part.first_triangle;
  part.first_point = points[0];
  part.point_count = points[part.point_count] - points[0];
  part.first_triangle = triangles[0];
  part.triangle_count = triangles[part.triangle_count] - triangles[0];
  work->kept_parts[number] = part;
}

#define HB_LARGEST_STEPS(X)                                                                        \
  X(hb_sift_point)                                                                                 \
  X(hb_sift_triangle) X(hb_carry_kept_point) X(hb_carry_kept_triangle) X(hb_carry_kept_part)
HB_LARGEST_STEPS(HB_DECLARE_MAP)

#endif
