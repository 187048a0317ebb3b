#include "mesh/largest.h"

#include "hauberk/finish.h"
#include "mesh/volumes.h"
#include "runtime/fallback.h"

HB_LARGEST_STEPS(HB_DEFINE_MAP)

static const double cpu_ms_per_triangle = 4e-5;

// Shells come in the order of the parts. Of equal ones, the first wins.
static hb_status choose_shells(hb_context *context, const hb_shells *shells, const hb_part *parts,
                               int64_t part_count, uint8_t *chosen) {
  hb_shell *list = NULL;
  HB_TRY(hb_input(context, shells->list, shells->mesh.memory, (size_t)shells->count * sizeof *list,
                  HB_MEMORY_HOST, (void **)&list));
  int32_t shell = 0;
  for (int64_t i = 0; i < part_count; ++i) {
    const int64_t end = parts[i].first_point + parts[i].point_count;
    double largest = -1;
    for (int32_t best = shell; shell < shells->count && list[shell].root < end; ++shell) {
      const double volume = fabs(hb_shell_volume(&list[shell], 0));
      chosen[shell] = false;
      if (list[shell].sums[HB_SHELL_TRIANGLES] > 0 && volume > largest) {
        largest = volume;
        chosen[best] = false;
        chosen[shell] = true;
        best = shell;
      }
    }
  }
  return HB_OK;
}

// Gives the kept mesh its counts.
static hb_status sift(hb_context *context, hb_sifting *work) {
  const hb_mesh *mesh = &work->draft.mesh;
  const hb_memory where = mesh->memory;
  int32_t points = 0;
  int32_t triangles = 0;
  HB_SCRATCH(context, where, work->points_before, mesh->point_count + 1);
  HB_SCRATCH(context, where, work->triangles_before, mesh->triangle_count + 1);
  HB_TRY(HB_MAP(context, where, hb_sift_point, mesh->point_count, work));
  HB_TRY(HB_MAP(context, where, hb_sift_triangle, mesh->triangle_count, work));
  HB_TRY(hb_scan(context, where, work->points_before, mesh->point_count, &points));
  HB_TRY(hb_scan(context, where, work->triangles_before, mesh->triangle_count, &triangles));
  work->kept = (hb_mesh){NULL, NULL, NULL, mesh->index_type, where, points, triangles};
  return HB_OK;
}

hb_status hb_keep_shells(hb_context *context, const hb_shells *shells, const uint8_t *chosen,
                         hb_draft *draft, hb_part *parts) {
  const hb_mesh *mesh = &draft->mesh;
  const hb_memory where = mesh->memory;
  hb_sifting work = {.draft = *draft, .shell_of_point = shells->of_point};
  HB_TRY(hb_input(context, chosen, HB_MEMORY_HOST, (size_t)shells->count, where,
                  (void **)&work.chosen));
  HB_TRY(sift(context, &work));

  HB_SCRATCH(context, where, work.kept.points, 3 * work.kept.point_count);
  if (mesh->normals != NULL) {
    HB_SCRATCH(context, where, work.kept.normals, 3 * work.kept.point_count);
  }
  HB_TRY(hb_scratch(context, where, hb_mesh_triangle_bytes(&work.kept), &work.kept.triangles));
  HB_SCRATCH(context, where, work.kept_parts, draft->part_count);
  HB_TRY(HB_MAP(context, where, hb_carry_kept_point, mesh->point_count, &work));
  HB_TRY(HB_MAP(context, where, hb_carry_kept_triangle, mesh->triangle_count, &work));
  HB_TRY(HB_MAP(context, where, hb_carry_kept_part, draft->part_count, &work));
  hb_release(context, shells->of_point);
  hb_release(context, shells->list);
  hb_release(context, work.points_before);
  hb_release(context, work.triangles_before);
  draft->mesh = work.kept;
  draft->parts = work.kept_parts;
  return hb_copy(context, parts, HB_MEMORY_HOST, draft->parts, where,
                 (size_t)draft->part_count * sizeof *parts);
}

hb_status hb_keep_largest_shells(hb_context *context, hb_draft *draft, hb_part *parts) {
  hb_shells shells;
  uint8_t *chosen = NULL;
  HB_TRY(hb_find_shells(context, draft, &shells));
  HB_TRY(hb_measure_shells(context, draft, &shells, NULL));
  HB_TRY(hb_progress(context, 0.7));
  HB_SCRATCH(context, HB_MEMORY_HOST, chosen, shells.count);
  HB_TRY(choose_shells(context, &shells, parts, draft->part_count, chosen));
  return hb_keep_shells(context, &shells, chosen, draft, parts);
}

static hb_status keep_largest(hb_context *context, hb_mesh *mesh, hb_part *parts,
                              int64_t part_count) {
  HB_TRY(hb_mesh_check(context, mesh));
  hb_part whole = {0, 0, 0, mesh->point_count, 0, mesh->triangle_count};
  if (parts == NULL) {
    parts = &whole;
    part_count = 1;
  }
  HB_TRY(hb_parts_check(context, mesh, parts, part_count));
  if (mesh->point_count == 0 && mesh->triangle_count == 0) {
    return HB_OK;
  }
  hb_mesh local;
  hb_draft draft;
  HB_TRY(hb_bring_mesh(context, mesh, cpu_ms_per_triangle, &local));
  if (mesh->normals != NULL) {
    HB_TRY(hb_copy(context, local.normals, local.memory, mesh->normals, mesh->memory,
                   hb_mesh_point_bytes(mesh)));
  }
  HB_TRY(hb_start_draft(context, &local, parts, part_count, &draft));
  HB_TRY(hb_keep_largest_shells(context, &draft, parts));
  mesh->point_count = draft.mesh.point_count;
  mesh->triangle_count = draft.mesh.triangle_count;
  return hb_copy_mesh(context, mesh, &draft.mesh);
}

hb_status hb_mesh_keep_largest(hb_context *context, hb_mesh *mesh, hb_part *parts,
                               int64_t part_count) {
  return HB_CALL_OR_CPU(context, keep_largest(context, mesh, parts, part_count));
}
