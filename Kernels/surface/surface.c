// Marching cubes: checks a call, chooses its device, and keeps the counted surface.
#include "surface/state.h"

#include <inttypes.h>

// Rough costs for a CT, where about one voxel in 150 has a point.
static const double cpu_ms_per_byte = 1.5e-7;
static const double cpu_ms_per_voxel = 6e-7;
static const double cuda_ms_per_voxel = 2.5e-9;
static const double mesh_bytes_per_voxel = 0.3;

// Also settles a slice count of 0.
static hb_status check_options(hb_context *context, hb_surface_options *options, int64_t slices) {
  if (options->by_label) {
    options->iso = 0.5;
    if (options->label_count < 0 || (options->labels == NULL && options->label_count > 0)) {
      return HB_FAIL(context, HB_ERROR_ARGUMENT, "the labels are null, or their count is negative");
    }
    if (options->first_slice != 0 || options->slice_count != 0 || options->first_point != 0) {
      return HB_FAIL(context, HB_ERROR_ARGUMENT, "a label image cannot be meshed in slabs");
    }
  }
  if (!isfinite(options->iso)) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the iso value is %g, and must be finite",
                   options->iso);
  }
  if (options->first_slice < 0 || options->first_slice >= slices || options->slice_count < 0 ||
      options->slice_count > slices - options->first_slice) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT,
                   "%" PRId64 " slices from slice %" PRId64 " do not lie in a volume of %" PRId64,
                   options->slice_count, options->first_slice, slices);
  }
  if (options->first_point < 0 || options->first_point > INT64_MAX / 2) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "%" PRId64 " cannot be the first point's number",
                   options->first_point);
  }
  if (options->slice_count == 0) {
    options->slice_count = slices - options->first_slice;
  }
  return HB_OK;
}

static hb_status choose_device(hb_surface *surface, const hb_volume *volume) {
  const double voxels = (double)surface->field.voxel_count;
  const double bytes = voxels * (double)hb_pixel_size(volume->pixel);
  hb_workload workload = {cpu_ms_per_byte * bytes + cpu_ms_per_voxel * voxels,
                          cuda_ms_per_voxel * voxels, 0, 0};
  if (surface->by_label) { // several times as much surface
    workload.cpu_ms *= 5;
    workload.cuda_ms *= 5;
  }
  hb_workload_add(&workload, volume->memory, (size_t)(bytes + mesh_bytes_per_voxel * voxels));
  return hb_choose(surface->context, &workload, &surface->memory);
}

// Says what to do when a label image runs out of memory.
static hb_status with_advice(const hb_surface *surface, hb_status status) {
  if (status != HB_ERROR_MEMORY || !surface->by_label) {
    return status;
  }
  return HB_FAIL(surface->context, status, "%s; labels do not go in slabs, so mesh fewer at once%s",
                 hb_context_error(surface->context),
                 surface->memory == HB_MEMORY_DEVICE ? ", or use the CPU" : "");
}

// Calls `act` on each block that the surface holds, itself last.
#define EACH_BLOCK(act, surface)                                                                   \
  do {                                                                                             \
    act((surface)->context, (surface)->voxel_copy);                                                \
    act((surface)->context, (surface)->cubes.inside);                                              \
    act((surface)->context, (surface)->cubes.before_tile);                                         \
    act((surface)->context, (surface)->cubes.before_word);                                         \
    act((surface)->context, (surface)->patches.runs.starts);                                       \
    act((surface)->context, (surface)->patches.runs.first);                                        \
    act((surface)->context, (surface)->patches.runs.labels);                                       \
    act((surface)->context, (surface)->patches.first);                                             \
    act((surface)->context, (surface)->patches.list);                                              \
    act((surface)->context, (surface)->patches.entries);                                           \
    act((surface)->context, (surface)->patches.sums);                                              \
    for (int64_t i = 0; (surface)->mended != NULL && i < (surface)->part_count; ++i) {             \
      act((surface)->context, (surface)->mended[i].points);                                        \
      act((surface)->context, (surface)->mended[i].triangles);                                     \
    }                                                                                              \
    act((surface)->context, (surface)->mended);                                                    \
    act((surface)->context, (surface)->parts);                                                     \
    act((surface)->context, surface);                                                              \
  } while (0)

static hb_status count(hb_context *context, const hb_volume *volume,
                       const hb_surface_options *given, hb_surface **made) {
  if (made == NULL) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the place for the surface is null");
  }
  *made = NULL;
  hb_surface_options options = hb_surface_defaults();
  HB_TRY(hb_load_options(context, &options, given));
  HB_TRY(hb_volume_check(context, volume, "the volume"));
  const int64_t *size = volume->grid.size;
  HB_TRY(check_options(context, &options, size[2]));
  if (options.slice_count == size[2]) { // a slab may not read the rest
    hb_stage(context, 0, 0);
    HB_TRY(hb_suit_iso_to_mask(context, volume, &options.iso));
    hb_stage(context, 0, 1);
  }

  hb_surface *surface = NULL;
  HB_SCRATCH(context, HB_MEMORY_HOST, surface, 1);
  *surface = (hb_surface){.context = context,
                          .field = {.pixel = volume->pixel, .iso = options.iso},
                          .volume = *volume,
                          .open = options.open,
                          .first_slice = options.first_slice,
                          .slice_count = options.slice_count,
                          .first_point = options.first_point,
                          .automatic = hb_is_automatic(context),
                          .by_label = options.by_label};
  surface->field.inside = hb_interval_of_reals(volume->pixel, options.iso, INFINITY);
  HB_TRY(hb_place_field(context, &volume->grid, &surface->field));
  surface->mirrored = hb_affine_determinant(&surface->field.to_point) < 0;
  hb_lay_out_slab(surface);

  if (options.within_body || options.within != NULL || options.close_mm != 0 ||
      options.min_ml != 0 || options.thicken_mm != 0) {
    HB_TRY(hb_count_mended(surface, &options));
    HB_TRY(choose_device(surface, volume)); // for finishing
  } else {
    HB_TRY(choose_device(surface, volume));
    HB_TRY(with_advice(surface, options.by_label ? hb_count_labels(surface, volume, &options)
                                                 : hb_count_iso(surface)));
  }
  EACH_BLOCK(hb_keep, surface);
  *made = surface;
  return HB_OK;
}

hb_status hb_surface_count(hb_context *context, const hb_volume *volume,
                           const hb_surface_options *options, hb_surface **surface) {
  return HB_CALL_OR_CPU(context, count(context, volume, options, surface));
}

int64_t hb_surface_points(const hb_surface *surface) {
  return surface == NULL ? 0 : surface->totals.own.points;
}

int64_t hb_surface_part_count(const hb_surface *surface) {
  return surface == NULL ? 0 : surface->part_count;
}

const hb_part *hb_surface_parts(const hb_surface *surface) {
  return surface == NULL ? NULL : surface->parts;
}

int64_t hb_surface_triangles(const hb_surface *surface) {
  return surface == NULL ? 0 : surface->totals.own.triangles;
}

static hb_status check_fit(const hb_surface *surface, const hb_mesh *mesh) {
  hb_context *context = surface->context;
  HB_TRY(hb_mesh_check(context, mesh));
  const hb_counts counted = surface->totals.own;
  if (mesh->point_count != counted.points || mesh->triangle_count != counted.triangles) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT,
                   "the mesh must have the surface's %" PRId64 " points and %" PRId64 " triangles",
                   counted.points, counted.triangles);
  }
  if (mesh->index_type == HB_INT32 &&
      surface->first_point + surface->totals.numbered_points > INT32_MAX) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the surface's point numbers need int64 triangles");
  }
  return HB_OK;
}

static hb_status write_mesh(hb_surface *surface, const hb_mesh *mesh) {
  HB_TRY(check_fit(surface, mesh));
  HB_TRY(hb_resume(surface->context, surface->memory));
  return surface->mended != NULL ? hb_write_mended(surface, mesh)
                                 : with_advice(surface, hb_write_surface(surface, mesh));
}

hb_status hb_surface_write(hb_surface *surface, const hb_mesh *mesh) {
  return HB_SURFACE_CALL(surface, write_mesh(surface, mesh));
}

void hb_surface_destroy(hb_surface *surface) {
  if (surface != NULL) {
    EACH_BLOCK(hb_release, surface);
  }
}
