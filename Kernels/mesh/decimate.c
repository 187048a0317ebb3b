// Decimation by a share of each part, and to a budget for the whole mesh.
#include "mesh/decimate.h"

#include "mesh/fans.h"
#include "mesh/groups.h"
#include "mesh/rings.h"
#include "mesh/specks.h"

#include <inttypes.h>

// A piece needs at least four triangles, so more pieces than this would take over half the budget.
#define BUDGET_PER_PIECE 8

// The share of a part's volume that its specks may take with them.
static const double spare_volume = 0.02;

typedef struct decimation {
  hb_decimate_options options;
  hb_draft draft; // a copy in host memory, so that a failure leaves the mesh as it was
  hb_part *parts; // the draft's
  bool parts_known;
  int passes; // so far
} decimation;

// Sorts the stored points and triangles by part again, after the parts were taken as one.
static hb_status regroup(hb_context *context, const hb_fans *fans, decimation *work) {
  const hb_memory host = HB_MEMORY_HOST;
  const hb_mesh *mesh = &fans->mesh;
  hb_mesh mixed = *mesh;
  int32_t *owners = NULL;
  int32_t *numbers = NULL;
  HB_SCRATCH(context, host, owners, mesh->point_count);
  HB_SCRATCH(context, host, numbers, mesh->point_count);
  HB_TRY(hb_scratch(context, host, hb_mesh_triangle_bytes(mesh), &mixed.triangles));
  HB_TRY(hb_copy_mesh(context, &mixed, mesh));
  for (int64_t point = 0; point < mesh->point_count; ++point) {
    owners[point] = (int32_t)hb_part_of_point(&work->draft, fans->sources[fans->stored[point]]);
  }
  hb_part *parts = work->parts;
  for (int placing = 0; placing < 2; ++placing) {
    int64_t points = 0;
    int64_t triangles = 0;
    for (hb_part *part = parts; part < parts + work->draft.part_count; ++part) {
      const hb_part counted = *part;
      *part = (hb_part){part->label, part->voxels, points, 0, triangles, 0};
      points += counted.point_count;
      triangles += counted.triangle_count;
    }
    for (int64_t point = 0; point < mesh->point_count; ++point) {
      hb_part *part = &parts[owners[point]];
      numbers[point] = (int32_t)(part->first_point + part->point_count++);
      if (placing) {
        memcpy(mesh->points + 3 * (int64_t)numbers[point], fans->sites[fans->stored[point]].at,
               sizeof fans->sites->at);
      }
    }
    for (int64_t triangle = 0; triangle < mesh->triangle_count; ++triangle) {
      hb_part *part = &parts[owners[hb_corner_point(&mixed, 3 * triangle)]];
      const int64_t place = part->first_triangle + part->triangle_count++;
      for (int corner = 0; placing && corner < 3; ++corner) {
        hb_store_corner(mesh, 3 * place + corner,
                        numbers[hb_corner_point(&mixed, 3 * triangle + corner)]);
      }
    }
  }
  return HB_OK;
}

// With equal weights, a part's share of a budget would grow as the 2/3 power of its triangles.
// These make it the square root, which keeps the shape of a small part.
static hb_status weigh_parts(hb_context *context, const hb_draft *draft, float **weights) {
  HB_SCRATCH(context, HB_MEMORY_HOST, *weights, draft->part_count);
  for (int64_t i = 0; i < draft->part_count; ++i) {
    const int64_t own = HB_MAX(draft->parts[i].triangle_count, 1);
    (*weights)[i] = (float)sqrt((double)draft->mesh.triangle_count / (double)own);
  }
  return HB_OK;
}

// One pass, towards the budget or by the reduction.
static hb_status reduce(hb_context *context, decimation *work, bool to_budget) {
  hb_draft *draft = &work->draft;
  const bool joint = work->options.joint;
  int32_t *groups = NULL;
  float *weights = NULL;
  if (!joint) {
    HB_TRY(hb_find_groups(context, draft, work->parts_known, &groups));
  }
  if (to_budget) {
    HB_TRY(weigh_parts(context, draft, &weights));
  }
  const hb_fan_options options = {joint || to_budget, joint, weights};
  hb_fans fans;
  HB_TRY(hb_make_fans(context, draft, &options, &fans));
  fans.groups = groups;
  for (hb_shrinking_part *model = fans.models; model < fans.models + fans.model_count; ++model) {
    const int64_t count = model->part.triangle_count;
    model->wanted = to_budget ? (int32_t)hb_divide_up(count - work->options.triangles, 2)
                              : (int32_t)(work->options.reduction * (double)count / 2);
  }
  hb_stage(context, 0.3, 0.8);
  HB_TRY(hb_run_rounds(context, &fans));
  hb_stage(context, 0.8, 1);
  HB_TRY(hb_store_without_clashes(context, &fans, draft->reach));
  draft->mesh = fans.mesh;
  if (fans.model_count < draft->part_count) {
    return regroup(context, &fans, work);
  }
  for (int64_t i = 0; i < fans.model_count; ++i) {
    const hb_part left = fans.models[i].part;
    work->parts[i] = (hb_part){work->parts[i].label, work->parts[i].voxels, left.first_point,
                               left.point_count,     left.first_triangle,   left.triangle_count};
  }
  return HB_OK;
}

// A call of its own, so that the fans' memory goes back before the next step needs its own.
static hb_status reduce_apart(hb_context *context, decimation *work, bool to_budget) {
  const double pass = work->passes++;
  hb_stage(context, 1 - 1 / (1 + 9 * pass), 1 - 1 / (10 + 9 * pass));
  work->draft.parts = work->parts;
  return HB_CALL(context, reduce(context, work, to_budget));
}

static hb_status refuse_budget(hb_context *context, const decimation *work, int64_t pieces) {
  const hb_mesh *mesh = &work->draft.mesh;
  const int64_t handles = pieces - (2 * mesh->point_count - mesh->triangle_count) / 4;
  return HB_FAIL(
      context, HB_ERROR_DATA,
      "a budget of %" PRId64 " triangles is too small: the mesh needs about %" PRId64
      " to keep its pieces (%" PRId64 "), the holes through them (%" PRId64
      ")%s without crossing itself; allow more, keep only the largest piece, or close its gaps",
      work->options.triangles, mesh->triangle_count, pieces, HB_MAX(handles, 0),
      work->options.joint ? ", its borders and its shared walls" : " and its borders");
}

// A new pass starts from fresh quadrics, and so finds a few collapses that the last refused.
static hb_status meet_budget(hb_context *context, decimation *work) {
  const int64_t budget = work->options.triangles;
  const hb_mesh *mesh = &work->draft.mesh;
  hb_specks specks = {0, 0, NULL};
  HB_SCRATCH(context, HB_MEMORY_HOST, specks.spare, work->draft.part_count);
  for (int64_t i = 0; i < work->draft.part_count; ++i) {
    specks.spare[i] = spare_volume;
  }
  HB_TRY(hb_drop_specks(context, budget / BUDGET_PER_PIECE, &work->draft, work->parts, &specks));
  while (mesh->triangle_count > budget) {
    const int64_t before = mesh->triangle_count;
    HB_TRY(reduce_apart(context, work, true));
    const int64_t excess = mesh->triangle_count - budget;
    if (before - mesh->triangle_count < excess / 16 + 1 && excess > 0) {
      const int64_t pieces = specks.left;
      HB_TRY(hb_drop_specks(context, pieces - hb_divide_up(excess, 4), &work->draft, work->parts,
                            &specks));
      if (specks.left >= pieces) {
        return refuse_budget(context, work, specks.left);
      }
    }
  }
  if (specks.dropped > 0) {
    hb_warn(context,
            "the %" PRId64 " smallest of %" PRId64 " pieces, under %g %% of any part's volume, "
            "were left out to keep within %" PRId64 " triangles",
            specks.dropped, specks.dropped + specks.left, 100 * spare_volume, budget);
  }
  return HB_OK;
}

hb_status hb_check_decimation(hb_context *context, const hb_decimate_options *options) {
  if (!(options->reduction >= 0 && options->reduction <= 1)) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the reduction must be from 0 to 1, not %g",
                   options->reduction);
  }
  if (options->triangles < 0) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT,
                   "the budget of triangles must be 0, for none, or more, not %" PRId64,
                   options->triangles);
  }
  return HB_OK;
}

static hb_status start(hb_context *context, const hb_mesh *mesh, const hb_part *parts,
                       int64_t part_count, decimation *work) {
  const hb_memory host = HB_MEMORY_HOST;
  hb_mesh local = *mesh;
  local.memory = host;
  local.normals = NULL;
  HB_TRY(hb_scratch(context, host, hb_mesh_point_bytes(mesh), (void **)&local.points));
  HB_TRY(hb_scratch(context, host, hb_mesh_triangle_bytes(mesh), &local.triangles));
  HB_TRY(hb_copy_mesh(context, &local, mesh));
  HB_TRY(hb_start_draft(context, &local, parts, part_count, &work->draft));
  HB_SCRATCH(context, host, work->parts, work->draft.part_count);
  memcpy(work->parts, work->draft.parts, (size_t)work->draft.part_count * sizeof *work->parts);
  return HB_OK;
}

static hb_status decimate(hb_context *context, hb_mesh *mesh, hb_part *parts, int64_t part_count,
                          const hb_decimate_options *given) {
  decimation work = {.options = hb_decimate_defaults(), .parts_known = parts != NULL};
  HB_TRY(hb_load_options(context, &work.options, given));
  HB_TRY(parts == NULL ? hb_mesh_check(context, mesh)
                       : hb_parts_check(context, mesh, parts, part_count));
  HB_TRY(hb_check_decimation(context, &work.options));
  HB_TRY(start(context, mesh, parts, part_count, &work));
  const int64_t budget = work.options.triangles > 0 ? work.options.triangles : INT64_MAX;
  const double reduction = mesh->triangle_count > 0 ? work.options.reduction : 0;
  hb_mesh *local = &work.draft.mesh;
  if (reduction == 0 && mesh->triangle_count <= budget) {
    return HB_OK;
  }
  if (reduction > 0 && (1 - reduction) * (double)mesh->triangle_count <= (double)budget) {
    HB_TRY(reduce_apart(context, &work, false));
  }
  if (local->triangle_count > budget) {
    HB_TRY(meet_budget(context, &work));
  }
  if (mesh->normals != NULL) {
    hb_rings rings;
    HB_TRY(hb_output(context, mesh->normals, mesh->memory, hb_mesh_point_bytes(local),
                     HB_MEMORY_HOST, (void **)&local->normals));
    HB_TRY(hb_find_rings(context, &work.draft, NULL, &rings));
    HB_TRY(hb_write_normals(context, &rings));
  }
  mesh->point_count = local->point_count;
  mesh->triangle_count = local->triangle_count;
  for (int64_t i = 0; parts != NULL && i < part_count; ++i) {
    parts[i] = work.parts[i];
  }
  return hb_copy_mesh(context, mesh, local);
}

hb_status hb_mesh_decimate(hb_context *context, hb_mesh *mesh, hb_part *parts, int64_t part_count,
                           double reduction) {
  const hb_decimate_options options = {sizeof options, reduction, 0, false};
  return hb_mesh_decimate_with(context, mesh, parts, part_count, &options);
}

hb_status hb_mesh_decimate_with(hb_context *context, hb_mesh *mesh, hb_part *parts,
                                int64_t part_count, const hb_decimate_options *options) {
  return HB_CALL(context, decimate(context, mesh, parts, part_count, options));
}
