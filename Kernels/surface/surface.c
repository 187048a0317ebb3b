// Marching cubes: checks a call, lays out its slab, and hands the passes to a device.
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

// The largest coordinate, in magnitude, that a point can have.
static double largest_coordinate(const hb_affine *to_point, const int64_t size[3]) {
  double largest = 0;
  for (int corner = 0; corner < 8; ++corner) {
    double index[3];
    double point[3];
    for (int axis = 0; axis < 3; ++axis) {
      index[axis] = (double)(size[axis] * (corner >> axis & 1)) - 0.5;
    }
    hb_affine_point(to_point, index, point);
    largest = fmax(fmax(largest, fabs(point[0])), fmax(fabs(point[1]), fabs(point[2])));
  }
  return largest;
}

static hb_status place_field(hb_context *context, const hb_grid *grid, hb_iso_field *field) {
  field->to_point = hb_affine_of(grid);
  const double largest = largest_coordinate(&field->to_point, grid->size);
  if (largest > FLT_MAX) {
    return HB_FAIL(context, HB_ERROR_DATA, "the volume reaches %g mm, beyond a float32 point",
                   largest);
  }
  const double float_step = fmax(ldexp(FLT_EPSILON, ilogb(largest)), FLT_TRUE_MIN);
  const hb_affine to_index = hb_affine_inverse(&field->to_point);
  bool resolved = true;
  for (int axis = 0; axis < 3; ++axis) {
    double edge = 0;
    for (int row = 0; row < 3; ++row) {
      edge = hypot(edge, field->to_point.linear[row][axis]);
      field->to_normal.linear[row][axis] = to_index.linear[axis][row] * grid->spacing[0];
    }
    const double margin = fmax(1e-3, 4 * float_step / edge);
    resolved &= margin <= 0.5;
    field->margin[axis] = fmin(margin, 0.5);
    field->size[axis] = grid->size[axis];
    field->stride[axis] = axis == 0 ? 1 : field->stride[axis - 1] * grid->size[axis - 1];
  }
  if (!resolved) {
    hb_warn(context,
            "the voxels are too small for float32 points %g mm from the origin: "
            "the surface may have zero-area triangles",
            largest);
  }
  return HB_OK;
}

// A slab's last cells use the points of the slice after it, whose numbers depend on the one after
// that. Its normals also need the slice before.
static void lay_out_slab(const hb_surface_options *options, hb_iso_field *field, hb_cubes *cubes) {
  const int64_t *size = field->size;
  const int64_t end = options->first_slice + options->slice_count;
  const int64_t end_read = HB_MIN(end + 2, size[2]);
  field->first_voxel = HB_MAX(options->first_slice - 1, 0) * field->stride[2];
  field->voxel_count = end_read * field->stride[2] - field->first_voxel;

  *cubes = (hb_cubes){.size = {size[0], size[1], size[2]}, .open = options->open};
  cubes->row_words = hb_divide_up(size[0] + 1, 64);
  cubes->slice_words = cubes->row_words * (size[1] + 1);
  cubes->first_slice = options->first_slice == 0 ? 0 : options->first_slice + 1;
  cubes->end_slice = end_read + 1;
  cubes->own_words = (end + 1 - cubes->first_slice) * cubes->slice_words;
  const int64_t reach = cubes->slice_words + cubes->row_words + 1;
  cubes->numbered_words = cubes->own_words + reach;
  cubes->tiles = hb_divide_up(cubes->numbered_words + 1, HB_TILE_WORDS);
  cubes->stored_words = cubes->tiles * HB_TILE_WORDS + reach;
}

static hb_status count_slab(hb_surface *surface, const hb_volume *volume) {
  hb_context *context = surface->context;
  hb_iso_field *field = &surface->field;
  hb_cubes *cubes = &surface->cubes;
  const size_t pixel_bytes = hb_pixel_size(volume->pixel);
  const char *voxels = (const char *)volume->data + (size_t)field->first_voxel * pixel_bytes;
  void *local = NULL;
  HB_TRY(hb_input(context, voxels, volume->memory, (size_t)field->voxel_count * pixel_bytes,
                  surface->memory, &local));
  field->voxels = local;
  surface->voxel_copy = surface->memory == volume->memory ? NULL : local;

  HB_SCRATCH(context, surface->memory, cubes->inside, cubes->stored_words);
  HB_SCRATCH(context, surface->memory, cubes->before_tile, cubes->tiles);
  HB_SCRATCH(context, surface->memory, cubes->before_word, cubes->tiles * HB_TILE_WORDS);
  return surface->memory == HB_MEMORY_HOST ? hb_surface_count_cpu(surface)
                                           : HB_ON_CUDA(hb_surface_count_cuda(surface));
}

static hb_status count_iso(hb_surface *surface, const hb_volume *volume) {
  if (!surface->field.inside.empty) {
    HB_TRY(count_slab(surface, volume));
  }
  HB_SCRATCH(surface->context, HB_MEMORY_HOST, surface->parts, 1);
  const hb_counts counted = surface->totals.own;
  surface->parts[0] = (hb_part){0, 0, 0, counted.points, 0, counted.triangles};
  surface->part_count = 1;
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
    act((surface)->context, (surface)->patches.beyond);                                            \
    act((surface)->context, (surface)->patches.order);                                             \
    act((surface)->context, (surface)->patches.sums);                                              \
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

  hb_surface *surface = NULL;
  HB_SCRATCH(context, HB_MEMORY_HOST, surface, 1);
  *surface = (hb_surface){.context = context,
                          .field = {.pixel = volume->pixel, .iso = options.iso},
                          .first_point = options.first_point,
                          .by_label = options.by_label};
  surface->field.inside = hb_interval_of_reals(volume->pixel, options.iso, INFINITY);
  HB_TRY(place_field(context, &volume->grid, &surface->field));
  surface->mirrored = hb_affine_determinant(&surface->field.to_point) < 0;
  lay_out_slab(&options, &surface->field, &surface->cubes);
  HB_TRY(choose_device(surface, volume));

  HB_TRY(options.by_label ? hb_count_labels(surface, volume, &options)
                          : count_iso(surface, volume));
  EACH_BLOCK(hb_keep, surface);
  *made = surface;
  return HB_OK;
}

hb_status hb_surface_count(hb_context *context, const hb_volume *volume,
                           const hb_surface_options *options, hb_surface **surface) {
  HB_CALL(context, count(context, volume, options, surface));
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

static hb_status write_mesh(const hb_surface *surface, const hb_mesh *mesh) {
  hb_context *context = surface->context;
  const hb_memory where = surface->memory;
  HB_TRY(check_fit(surface, mesh));
  HB_TRY(hb_resume(context, where));
  if (mesh->point_count == 0 && mesh->triangle_count == 0) {
    return HB_OK;
  }
  void *const given[3] = {mesh->points, mesh->normals, mesh->triangles};
  const size_t bytes[3] = {hb_mesh_point_bytes(mesh),
                           mesh->normals == NULL ? 0 : hb_mesh_point_bytes(mesh),
                           hb_mesh_triangle_bytes(mesh)};
  void *arrays[3] = {NULL, NULL, NULL};
  for (int array = 0; array < 3; ++array) {
    if (bytes[array] > 0) {
      HB_TRY(hb_output(context, given[array], mesh->memory, bytes[array], where, &arrays[array]));
    }
  }
  if (mesh->memory == HB_MEMORY_HOST) {
    hb_fault_in(context, 3, given, bytes);
  }
  const hb_mesh local = {arrays[0], arrays[1],         arrays[2],           mesh->index_type,
                         where,     mesh->point_count, mesh->triangle_count};
  HB_TRY(surface->by_label         ? hb_write_labels(surface, &local)
         : where == HB_MEMORY_HOST ? hb_surface_write_cpu(surface, &local)
                                   : HB_ON_CUDA(hb_surface_write_cuda(surface, &local)));
  for (int array = 0; array < 3; ++array) {
    HB_TRY(hb_copy(context, given[array], mesh->memory, arrays[array], where, bytes[array]));
  }
  return HB_OK;
}

hb_status hb_surface_write(hb_surface *surface, const hb_mesh *mesh) {
  HB_CALL(surface == NULL ? NULL : surface->context, write_mesh(surface, mesh));
}

void hb_surface_destroy(hb_surface *surface) {
  if (surface != NULL) {
    EACH_BLOCK(hb_release, surface);
  }
}
