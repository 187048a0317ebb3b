#include "mesh/draft.h"

#include <inttypes.h>

HB_DRAFT_FOLDS(HB_DEFINE_FOLD)

// The card is about this many times as fast as one core, at each finishing step.
static const double cuda_speed = 250;

hb_status hb_start_draft(hb_context *context, const hb_mesh *mesh, const hb_part *parts,
                         int64_t part_count, hb_draft *draft) {
  const hb_memory where = mesh->memory;
  if (mesh->point_count > INT32_MAX / 4 || mesh->triangle_count > INT32_MAX / 3) {
    return HB_FAIL(context, HB_ERROR_DATA,
                   "the mesh is too large to finish: the limits are %d points and %d triangles",
                   INT32_MAX / 4, INT32_MAX / 3);
  }
  const hb_part whole = {0, 0, 0, mesh->point_count, 0, mesh->triangle_count};
  const bool parted = parts != NULL && part_count > 0;
  *draft = (hb_draft){*mesh, NULL, parted ? part_count : 1, 0};
  hb_part *local = NULL;
  HB_SCRATCH(context, where, local, draft->part_count);
  HB_TRY(hb_copy(context, local, where, parted ? parts : &whole, HB_MEMORY_HOST,
                 (size_t)draft->part_count * sizeof *local));
  draft->parts = local;

  hb_tally found;
  HB_TRY(HB_FOLD(context, where, hb_check_triangle, mesh->triangle_count, draft, &found));
  if (found.most > 0) {
    return HB_FAIL(context, HB_ERROR_DATA, "triangle %" PRId64 " names a point that is not in %s",
                   mesh->triangle_count - (int64_t)found.most,
                   draft->part_count > 1 ? "its part" : "the mesh");
  }
  HB_TRY(HB_FOLD(context, where, hb_check_point, mesh->point_count, draft, &found));
  if (found.most > HB_FARTHEST_POINT) {
    return HB_FAIL(context, HB_ERROR_DATA, "a point of the mesh is not finite, or is beyond %g mm",
                   HB_FARTHEST_POINT);
  }
  draft->reach = found.most;
  return HB_OK;
}

hb_status hb_bring_mesh(hb_context *context, const hb_mesh *mesh, double cpu_ms, hb_mesh *local) {
  const size_t point_bytes = hb_mesh_point_bytes(mesh);
  const size_t triangle_bytes = hb_mesh_triangle_bytes(mesh);
  const double all_ms = cpu_ms * (double)mesh->triangle_count;
  hb_workload workload = {all_ms, all_ms / cuda_speed, 0, 0};
  hb_workload_add(&workload, mesh->memory, 3 * point_bytes + triangle_bytes);
  *local = *mesh;
  HB_TRY(hb_choose(context, &workload, &local->memory));
  HB_TRY(hb_input(context, mesh->points, mesh->memory, point_bytes, local->memory,
                  (void **)&local->points));
  HB_TRY(hb_input(context, mesh->triangles, mesh->memory, triangle_bytes, local->memory,
                  &local->triangles));
  return mesh->normals == NULL ? HB_OK
                               : hb_output(context, mesh->normals, mesh->memory, point_bytes,
                                           local->memory, (void **)&local->normals);
}

hb_status hb_copy_mesh(hb_context *context, const hb_mesh *to, const hb_mesh *from) {
  void *const places[3] = {to->points, to->normals, to->triangles};
  const void *const arrays[3] = {from->points, from->normals, from->triangles};
  for (int array = 0; array < 3; ++array) {
    if (places[array] != NULL && arrays[array] != NULL) {
      HB_TRY(hb_copy(context, places[array], to->memory, arrays[array], from->memory,
                     array < 2 ? hb_mesh_point_bytes(from) : hb_mesh_triangle_bytes(from)));
    }
  }
  return HB_OK;
}
