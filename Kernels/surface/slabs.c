// Counting and writing a surface in the memory that there is.
//
// The whole is tried first. Where memory runs out, the slices go through in slabs, which are halved
// until one fits. Nothing of a slab is kept, so writing counts each one again.
#include "surface/state.h"

// A slab's last cells use the points of the slice after it, whose numbers depend on the one after
// that. Its normals also need the slice before.
void hb_lay_out_slab(hb_surface *surface) {
  hb_iso_field *field = &surface->field;
  hb_cubes *cubes = &surface->cubes;
  const int64_t *size = field->size;
  const int64_t end = surface->first_slice + surface->slice_count;
  const int64_t end_read = HB_MIN(end + 2, size[2]);
  field->first_voxel = HB_MAX(surface->first_slice - 1, 0) * field->stride[2];
  field->voxel_count = end_read * field->stride[2] - field->first_voxel;

  *cubes = (hb_cubes){.size = {size[0], size[1], size[2]}, .open = surface->open};
  cubes->row_words = hb_divide_up(size[0] + 1, 64);
  cubes->slice_words = cubes->row_words * (size[1] + 1);
  cubes->per_row = UINT64_MAX / (uint64_t)cubes->row_words;
  cubes->per_slice = UINT64_MAX / (uint64_t)(size[1] + 1);
  cubes->first_slice = surface->first_slice == 0 ? 0 : surface->first_slice + 1;
  cubes->end_slice = end_read + 1;
  cubes->own_words = (end + 1 - cubes->first_slice) * cubes->slice_words;
  const int64_t reach = cubes->slice_words + cubes->row_words + 1;
  cubes->numbered_words = cubes->own_words + reach;
  cubes->tiles = hb_divide_up(cubes->numbered_words + 1, HB_TILE_WORDS);
  cubes->stored_words = cubes->tiles * HB_TILE_WORDS + reach;
}

static hb_status count_slab(hb_surface *surface) {
  const hb_volume *volume = &surface->volume;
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

static void release_slab(hb_surface *surface) {
  hb_release(surface->context, surface->voxel_copy);
  hb_release(surface->context, surface->cubes.inside);
  hb_release(surface->context, surface->cubes.before_tile);
  hb_release(surface->context, surface->cubes.before_word);
  surface->voxel_copy = NULL;
  hb_lay_out_slab(surface);
}

static hb_status write_slab(const hb_surface *surface, const hb_mesh *mesh) {
  hb_context *context = surface->context;
  const hb_memory where = surface->memory;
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

// The stretch of a mesh that follows `before`.
static hb_mesh stretch_of(const hb_mesh *mesh, hb_counts before, hb_counts counts) {
  hb_mesh stretch = *mesh;
  stretch.point_count = counts.points;
  stretch.triangle_count = before.triangles;
  if (before.triangles > 0) {
    stretch.triangles = (char *)mesh->triangles + hb_mesh_triangle_bytes(&stretch);
  }
  stretch.triangle_count = counts.triangles;
  if (before.points > 0) {
    stretch.points += 3 * before.points;
    stretch.normals = mesh->normals == NULL ? NULL : mesh->normals + 3 * before.points;
  }
  return stretch;
}

// Counts a slab, and writes it after `before` when there is a mesh.
static hb_status pass_slab(hb_surface *slab, const hb_mesh *mesh, hb_counts before) {
  hb_context *context = slab->context;
  hb_lay_out_slab(slab);
  hb_stage(context, 0, mesh == NULL ? 1 : 0.5);
  HB_TRY(count_slab(slab));
  if (mesh == NULL) {
    return HB_OK;
  }
  const hb_counts counts = slab->totals.own;
  if (counts.points > mesh->point_count - before.points ||
      counts.triangles > mesh->triangle_count - before.triangles) {
    return HB_FAIL(context, HB_ERROR_DATA, "the voxels have changed since they were counted");
  }
  const hb_mesh stretch = stretch_of(mesh, before, counts);
  hb_stage(context, 0.5, 1);
  return write_slab(slab, &stretch);
}

// These two are calls of their own, so that their scratch memory goes back whether they fail or
// not.
static hb_status try_slab(hb_surface *slab, const hb_mesh *mesh, hb_counts before) {
  return HB_CALL(slab->context, pass_slab(slab, mesh, before));
}

static hb_status try_whole(const hb_surface *surface, const hb_mesh *mesh) {
  return HB_CALL(surface->context, write_slab(surface, mesh));
}

// `mesh` is null when they are only counted.
static hb_status pass_slabs(hb_surface *surface, const hb_mesh *mesh, hb_totals *totals) {
  hb_context *context = surface->context;
  const int64_t slices = surface->slice_count;
  *totals = (hb_totals){{0, 0}, 0};
  for (int64_t done = 0; done < slices;) {
    hb_surface slab = *surface;
    slab.first_slice += done;
    slab.slice_count = HB_MIN(surface->slab_slices, slices - done);
    slab.first_point += totals->own.points;
    hb_stage(context, (double)done / (double)slices,
             (double)(done + slab.slice_count) / (double)slices);
    const hb_status status = try_slab(&slab, mesh, totals->own);
    if (status == HB_ERROR_MEMORY && slab.slice_count > 1) {
      surface->slab_slices = hb_divide_up(slab.slice_count, 2);
      continue;
    }
    if (status == HB_ERROR_MEMORY) {
      return HB_FAIL(context, status, "%s, even for a slab of one slice",
                     hb_context_error(context));
    }
    HB_TRY(status);
    totals->numbered_points = totals->own.points + slab.totals.numbered_points;
    totals->own.points += slab.totals.own.points;
    totals->own.triangles += slab.totals.own.triangles;
    done += slab.slice_count;
  }
  return HB_OK;
}

static void turn_to_slabs(hb_surface *surface) {
  release_slab(surface);
  surface->slab_slices = hb_divide_up(surface->slice_count, 2);
}

// An iso-surface takes nothing with it: the CPU counts its slabs again as it writes them.
hb_status hb_move_surface_to_host(hb_surface *surface) {
  if (surface->memory == HB_MEMORY_HOST || surface->mended != NULL) {
    surface->memory = HB_MEMORY_HOST;
    return HB_OK;
  }
  if (surface->by_label) {
    HB_TRY(hb_move_patches_to_host(surface));
  } else {
    turn_to_slabs(surface);
  }
  surface->memory = HB_MEMORY_HOST;
  return HB_OK;
}

hb_status hb_count_iso(hb_surface *surface) {
  HB_SCRATCH(surface->context, HB_MEMORY_HOST, surface->parts, 1);
  hb_status status = surface->field.inside.empty ? HB_OK : count_slab(surface);
  if (status == HB_ERROR_MEMORY) {
    turn_to_slabs(surface);
    status = pass_slabs(surface, NULL, &surface->totals);
  }
  const hb_counts counted = surface->totals.own;
  surface->parts[0] = (hb_part){0, 0, 0, counted.points, 0, counted.triangles};
  surface->part_count = 1;
  return status;
}

hb_status hb_write_surface(hb_surface *surface, const hb_mesh *mesh) {
  if (surface->slab_slices == 0) {
    const hb_status status = try_whole(surface, mesh);
    if (status != HB_ERROR_MEMORY || surface->by_label) {
      return status;
    }
    turn_to_slabs(surface);
  }
  hb_totals written;
  HB_TRY(pass_slabs(surface, mesh, &written));
  if (written.own.points != mesh->point_count || written.own.triangles != mesh->triangle_count) {
    return HB_FAIL(surface->context, HB_ERROR_DATA,
                   "the voxels have changed since they were counted");
  }
  return HB_OK;
}
