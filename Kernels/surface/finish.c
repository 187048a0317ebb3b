// Writes a surface and finishes it, without taking it off its device between the steps.
#include "mesh/decimate.h"
#include "mesh/largest.h"
#include "mesh/smooth.h"
#include "surface/state.h"

static bool decimates(const hb_finish_options *options, const hb_mesh *mesh) {
  return options->decimate > 0 ||
         (options->triangles > 0 && options->triangles < mesh->triangle_count);
}

// A place for the mesh in the surface's memory. Normals that a later step replaces are not written.
static hb_status write_locally(hb_surface *surface, const hb_finish_options *options,
                               const hb_mesh *mesh, hb_mesh *local) {
  hb_context *context = surface->context;
  const hb_memory where = surface->memory;
  const size_t point_bytes = hb_mesh_point_bytes(mesh);
  *local = *mesh;
  local->memory = where;
  local->normals = NULL;
  HB_TRY(hb_resume(context, where));
  HB_TRY(
      hb_output(context, mesh->points, mesh->memory, point_bytes, where, (void **)&local->points));
  HB_TRY(hb_output(context, mesh->triangles, mesh->memory, hb_mesh_triangle_bytes(mesh), where,
                   &local->triangles));
  hb_mesh written = *local;
  if (mesh->normals != NULL && options->decimate == 0) {
    HB_TRY(hb_output(context, mesh->normals, mesh->memory, point_bytes, where,
                     (void **)&local->normals));
    written.normals = options->smooth > 0 ? NULL : local->normals;
  }
  return hb_surface_write(surface, &written);
}

// The steps that either device takes, within the first `share` of the call's progress.
static hb_status shape(hb_surface *surface, const hb_finish_options *options, double share,
                       hb_mesh *mesh, hb_part *parts) {
  hb_context *context = surface->context;
  hb_mesh local;
  hb_draft draft;
  hb_stage(context, 0, 0.2 * share);
  HB_TRY(write_locally(surface, options, mesh, &local));
  HB_TRY(hb_start_draft(context, &local, parts, surface->part_count, &draft));
  if (options->largest) {
    hb_stage(context, 0.2 * share, 0.3 * share);
    HB_TRY(hb_keep_largest_shells(context, &draft, parts));
  }
  if (options->smooth > 0) {
    const hb_smooth_options smoothing = {sizeof smoothing, options->smooth, options->joint,
                                         options->keep_volume};
    hb_stage(context, 0.3 * share, share);
    HB_TRY(hb_smooth_draft(context, &draft, true, &smoothing));
  }
  mesh->point_count = draft.mesh.point_count;
  mesh->triangle_count = draft.mesh.triangle_count;
  if (mesh->memory == HB_MEMORY_HOST && mesh->points != draft.mesh.points) {
    void *const arrays[3] = {mesh->points, mesh->normals, mesh->triangles};
    const size_t bytes[3] = {hb_mesh_point_bytes(mesh),
                             mesh->normals != NULL ? hb_mesh_point_bytes(mesh) : 0,
                             hb_mesh_triangle_bytes(mesh)};
    hb_fault_in(context, 3, arrays, bytes);
  }
  return hb_copy_mesh(context, mesh, &draft.mesh);
}

static hb_status finish(hb_surface *surface, const hb_finish_options *given, hb_mesh *mesh,
                        hb_part *parts) {
  hb_context *context = surface->context;
  hb_finish_options options = hb_finish_defaults();
  HB_TRY(hb_load_options(context, &options, given));
  const hb_decimate_options decimation = {sizeof decimation, options.decimate, options.triangles,
                                          options.joint};
  HB_TRY(hb_check_smoothing(context, options.smooth));
  HB_TRY(hb_check_decimation(context, &decimation));
  if (parts == NULL) {
    HB_SCRATCH(context, HB_MEMORY_HOST, parts, surface->part_count);
  }
  HB_TRY(hb_copy(context, parts, HB_MEMORY_HOST, surface->parts, HB_MEMORY_HOST,
                 (size_t)surface->part_count * sizeof *parts));
  const bool shaped = options.largest || options.smooth > 0;
  if ((shaped || decimates(&options, mesh)) &&
      (surface->first_point != 0 || surface->totals.numbered_points > hb_surface_points(surface))) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "a slab cannot be finished: join the slabs first");
  }
  const double share = decimates(&options, mesh) ? 0.1 : 1;
  if (shaped && mesh->point_count > 0) {
    HB_TRY(shape(surface, &options, share, mesh, parts));
  } else {
    hb_stage(context, 0, share);
    HB_TRY(hb_surface_write(surface, mesh));
  }
  if (decimates(&options, mesh)) {
    hb_stage(context, share, 1);
    return hb_mesh_decimate_with(context, mesh, parts, surface->part_count, &decimation);
  }
  return HB_OK;
}

// After a failure the mesh has the counts that another try needs.
static hb_status finish_or_keep_counts(hb_surface *surface, const hb_finish_options *options,
                                       hb_mesh *mesh, hb_part *parts) {
  HB_TRY(hb_mesh_check(surface->context, mesh));
  hb_mesh finished = *mesh;
  HB_TRY(finish(surface, options, &finished, parts));
  *mesh = finished;
  return HB_OK;
}

hb_status hb_surface_finish(hb_surface *surface, const hb_finish_options *options, hb_mesh *mesh,
                            hb_part *parts) {
  return HB_SURFACE_CALL(surface, finish_or_keep_counts(surface, options, mesh, parts));
}
