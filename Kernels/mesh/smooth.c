#include "mesh/smooth.h"

#include "mesh/groups.h"
#include "mesh/guard.h"
#include "mesh/sinc.h"
#include "mesh/thin.h"
#include "runtime/fallback.h"

HB_SMOOTH_STEPS(HB_DEFINE_MAP)

static const double cpu_ms_per_triangle = 3.5e-4;

// The filter draws a thin spur into a line, even on a shell that keeps its volume. A trace of the
// unsmoothed shape keeps the spur's points apart.
static const float guarded_share = 63.0F / 64;

#define OVER_POINTS(name, work)                                                                    \
  HB_TRY(HB_MAP(context, (work)->draft.mesh.memory, name, (work)->draft.mesh.point_count, work))

hb_status hb_check_smoothing(hb_context *context, double factor) {
  if (!(factor >= 0 && factor <= 1)) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the smoothing factor is %g, and must be 0 to 1",
                   factor);
  }
  return HB_OK;
}

static hb_status find_rings(hb_context *context, const int32_t *leaders, hb_smoothing *work) {
  HB_TRY(hb_find_rings(context, &work->draft, leaders, &work->rings));
  OVER_POINTS(hb_mark_border, work);
  return HB_OK;
}

// Leaves each point's shift in `last`.
static hb_status sum_terms(hb_context *context, const hb_sinc *sinc, hb_smoothing *work) {
  work->term = (float)sinc->terms[sinc->count - 1];
  OVER_POINTS(hb_find_pull, work);
  for (int term = sinc->count - 2; term >= 0; --term) {
    HB_TRY(hb_progress(context, 1 - (double)(term + 1) / sinc->count));
    work->term = (float)sinc->terms[term];
    work->doubling = term > 0 ? 2 : 1;
    OVER_POINTS(hb_add_term, work);
    hb_shift *const newest = work->older;
    work->older = work->last;
    work->last = newest;
  }
  return HB_OK;
}

// Slicer's filter also scales each label a little about the centre of its box. With the guard, a
// shell's shape depends on nothing but itself.
static hb_status filter(hb_context *context, const hb_smooth_options *options, hb_smoothing *work) {
  const hb_memory where = work->draft.mesh.memory;
  const int64_t points = work->draft.mesh.point_count;
  const hb_sinc sinc = hb_design_sinc(options->factor);
  HB_SCRATCH(context, where, work->pulls, points);
  HB_SCRATCH(context, where, work->last, points);
  HB_SCRATCH(context, where, work->older, points);
  HB_TRY(sum_terms(context, &sinc, work));
  hb_release(context, work->older);
  work->share = options->keep_volume ? guarded_share : 1;
  if (!options->keep_volume) {
    work->swelling = (float)(sinc.gain - 1);
    work->draft.part_count = options->joint ? 1 : work->draft.part_count;
    const int64_t sides = 6 * work->draft.part_count;
    HB_SCRATCH(context, where, work->boxes, sides);
    HB_TRY(hb_fill(context, work->boxes, where, 0x80, (size_t)sides * sizeof *work->boxes));
    OVER_POINTS(hb_widen_box, work);
  }
  HB_SCRATCH(context, where, work->moved, 3 * points);
  OVER_POINTS(hb_shift_point, work);
  hb_release(context, work->pulls);
  hb_release(context, work->last);
  return HB_OK;
}

static hb_status smooth_draft(hb_context *context, const hb_draft *draft, bool parts_known,
                              const hb_smooth_options *options) {
  const hb_mesh *mesh = &draft->mesh;
  hb_smoothing work = {.draft = *draft};
  int32_t *leaders = NULL;
  if (options->joint) {
    HB_TRY(hb_weld(context, draft, &leaders));
  }
  HB_SCRATCH(context, mesh->memory, work.on_border, mesh->point_count);
  HB_TRY(find_rings(context, leaders, &work));
  hb_stage(context, 0.1, 0.4);
  HB_TRY(filter(context, options, &work));
  hb_crossings crossings = {.rings = work.rings,
                            .on_border = options->joint ? NULL : work.on_border};
  if (options->joint && (options->keep_volume || mesh->normals != NULL)) { // each label's own
    HB_TRY(find_rings(context, NULL, &work));
  }
  if (options->keep_volume) {
    int32_t *groups = NULL;
    if (!options->joint) {
      HB_TRY(hb_find_groups(context, draft, parts_known, &groups));
    }
    crossings.groups = groups;
    crossings.rings.mesh.points = work.moved;
    HB_TRY(hb_keep_girths(context, &work.rings, leaders, options->factor, work.moved));
    HB_TRY(hb_guard_shape(context, draft, work.on_border, &crossings));
  }
  HB_TRY(hb_copy(context, mesh->points, mesh->memory, work.moved, mesh->memory,
                 hb_mesh_point_bytes(mesh)));
  return mesh->normals != NULL ? hb_write_normals(context, &work.rings) : HB_OK;
}

hb_status hb_smooth_draft(hb_context *context, const hb_draft *draft, bool parts_known,
                          const hb_smooth_options *options) {
  return HB_CALL(context, smooth_draft(context, draft, parts_known, options));
}

static hb_status smooth(hb_context *context, const hb_mesh *mesh, const hb_smooth_options *given) {
  hb_smooth_options options = hb_smooth_defaults();
  HB_TRY(hb_load_options(context, &options, given));
  HB_TRY(hb_check_smoothing(context, options.factor));
  HB_TRY(hb_mesh_check(context, mesh));
  hb_mesh local;
  hb_draft draft;
  HB_TRY(hb_bring_mesh(context, mesh, options.factor > 0 ? cpu_ms_per_triangle : 0, &local));
  HB_TRY(hb_start_draft(context, &local, NULL, 0, &draft));
  if (options.factor == 0) {
    return HB_OK;
  }
  HB_TRY(hb_smooth_draft(context, &draft, false, &options));
  local.triangles = NULL;
  return hb_copy_mesh(context, mesh, &local);
}

hb_status hb_mesh_smooth(hb_context *context, const hb_mesh *mesh,
                         const hb_smooth_options *options) {
  return HB_CALL_OR_CPU(context, smooth(context, mesh, options));
}
