// The surface of a mask that is first confined, closed, rid of specks or thickened.
//
// Each part goes by way of a mask and its field, and is meshed as it is counted. Labels are taken
// one at a time, each within its own box, as they may come to overlap.
#include "hauberk/threshold.h"
#include "mask/crop.h"
#include "mask/mend.h"
#include "math/geometry.h"
#include "runtime/pixel.h"
#include "surface/state.h"

#include <string.h>

#define RUN_VOXELS 512

typedef struct mending {
  hb_surface *surface;
  hb_surface_options options;
  hb_volume volume;  // in host memory
  hb_surface *inner; // the caller destroys it
} mending;

static hb_status count_inner(mending *work, const hb_volume *volume,
                             const hb_surface_options *options) {
  hb_surface_destroy(work->inner);
  work->inner = NULL;
  return hb_surface_count(work->surface->context, volume, options, &work->inner);
}

// Closes and thickens `mask`, which holds where `values` reach `iso`, and counts its surface.
static hb_status count_part(mending *work, const hb_volume *values, double iso,
                            const hb_volume *mask, const hb_volume *field) {
  hb_context *context = work->surface->context;
  const hb_surface_options *options = &work->options;
  hb_stage(context, 0, 0.2);
  HB_TRY(hb_confine_mask(context, values, options->within_body, options->within, mask));
  hb_stage(context, 0.2, 0.45);
  HB_TRY(hb_mask_close(context, mask, options->close_mm));
  hb_stage(context, 0.45, 0.5);
  HB_TRY(hb_mask_drop_small(context, mask, options->min_ml));
  hb_stage(context, 0.5, 0.55);
  HB_TRY(hb_mask_field(context, options->by_label ? mask : values, mask, iso, HUGE_VAL, field));
  hb_stage(context, 0.55, 0.9);
  HB_TRY(options->thicken_mm > 0 ? hb_thicken_field(context, mask, options->thicken_mm, field->data)
                                 : HB_OK);
  hb_surface_options plain = hb_surface_defaults();
  plain.iso = 0;
  plain.open = options->open;
  plain.first_point = work->surface->totals.own.points;
  hb_stage(context, 0.9, 1);
  return count_inner(work, field, &plain);
}

// Gives the surface the part, unless it is a label of which nothing is left. Frees `mask`.
static hb_status add_part(mending *work, const hb_volume *values, double iso, const hb_volume *mask,
                          hb_part part) {
  hb_surface *surface = work->surface;
  hb_context *context = surface->context;
  hb_volume field;
  HB_TRY(hb_volume_scratch(context, &mask->grid, HB_FLOAT32, HB_MEMORY_HOST, &field));
  HB_TRY(HB_CALL(context, count_part(work, values, iso, mask, &field)));
  hb_mesh mesh = {NULL,
                  NULL,
                  NULL,
                  HB_INT64,
                  HB_MEMORY_HOST,
                  hb_surface_points(work->inner),
                  hb_surface_triangles(work->inner)};
  if (mesh.point_count > 0 || part.label == 0) {
    HB_SCRATCH(context, HB_MEMORY_HOST, mesh.points, 6 * mesh.point_count + 1);
    mesh.normals = mesh.points + 3 * mesh.point_count;
    HB_TRY(hb_scratch(context, HB_MEMORY_HOST, hb_mesh_triangle_bytes(&mesh) + 1, &mesh.triangles));
    hb_stage(context, 1, 1);
    HB_TRY(hb_surface_write(work->inner, &mesh));
    hb_counts *total = &surface->totals.own;
    surface->mended[surface->part_count] = mesh;
    surface->parts[surface->part_count++] =
        (hb_part){part.label,       part.voxels,      total->points,
                  mesh.point_count, total->triangles, mesh.triangle_count};
    total->points += mesh.point_count;
    total->triangles += mesh.triangle_count;
    surface->totals.numbered_points = total->points;
  }
  hb_release(context, field.data);
  hb_release(context, mask->data);
  return HB_OK;
}

static hb_status make_room(hb_surface *surface, int64_t parts) {
  HB_SCRATCH(surface->context, HB_MEMORY_HOST, surface->parts, parts + 1);
  HB_SCRATCH(surface->context, HB_MEMORY_HOST, surface->mended, parts + 1);
  return HB_OK;
}

static hb_status mend_iso(mending *work) {
  hb_context *context = work->surface->context;
  HB_TRY(make_room(work->surface, 1));
  hb_volume mask;
  HB_TRY(hb_volume_scratch(context, &work->volume.grid, HB_UINT8, HB_MEMORY_HOST, &mask));
  hb_threshold_options bounds = hb_threshold_defaults();
  bounds.lower = work->options.iso;
  hb_stage(context, 0, 0.05);
  HB_TRY(hb_threshold(context, &work->volume, &bounds, &mask));
  hb_stage(context, 0.05, 1);
  return add_part(work, &work->volume, bounds.lower, &mask, (hb_part){0});
}

// The place of a value among the parts' labels, or -1.
static int64_t find_part(const hb_part *parts, int64_t count, double value) {
  int64_t at = 0;
  for (int64_t span = count; span > 1; span -= span >> 1) {
    at += (double)parts[at + (span >> 1)].label <= value + 0.5 ? span >> 1 : 0;
  }
  return fabs((double)parts[at].label - value) < 0.5 ? at : -1;
}

static void bound_labels(const hb_volume *labels, const hb_box *grid, const hb_part *parts,
                         int64_t count, hb_box *boxes) {
  for (int64_t i = 0; i < count; ++i) {
    boxes[i] = (hb_box)HB_NO_BOX;
  }
  double values[RUN_VOXELS];
  const int width = grid->to[0];
  for (int64_t start = 0; start < hb_box_voxels(grid);) {
    int voxel[3];
    hb_box_voxel(grid, start, voxel);
    const int length = HB_MIN(RUN_VOXELS, width - voxel[0]);
    hb_load_run(labels, start, length, values);
    for (int i = 0; i < length; ++i, ++voxel[0]) {
      const bool ends_run =
          values[i] > 0 &&
          (i == 0 || i + 1 == length || values[i - 1] != values[i] || values[i + 1] != values[i]);
      const int64_t part = ends_run ? find_part(parts, count, values[i]) : -1;
      if (part >= 0) {
        hb_box_add(&boxes[part], voxel);
      }
    }
    start += length;
  }
}

// Gives one label's mask, in scratch memory, with room round it for what mending adds.
static hb_status cut_out(const mending *work, const hb_box *grid, const hb_box *bounds,
                         int64_t label, hb_volume *mask) {
  const hb_volume *labels = &work->volume;
  double steps[3];
  hb_grid_steps(&labels->grid, steps);
  int margin[3];
  for (int axis = 0; axis < 3; ++axis) {
    margin[axis] = (int)((work->options.thicken_mm + work->options.close_mm) / steps[axis]) + 4;
  }
  const hb_box wider = hb_box_widen(bounds, margin);
  const hb_box box = hb_box_overlap(&wider, grid);
  hb_grid part = labels->grid;
  const double corner[3] = {box.from[0], box.from[1], box.from[2]};
  hb_grid_to_point(&labels->grid, corner, part.origin);
  for (int axis = 0; axis < 3; ++axis) {
    part.size[axis] = hb_box_size(&box, axis);
  }
  HB_TRY(hb_volume_scratch(work->surface->context, &part, HB_UINT8, HB_MEMORY_HOST, mask));
  uint8_t *inside = mask->data;
  HB_EACH_VOXEL(voxel, box) {
    const double value = hb_pixel_load(labels->data, labels->pixel, hb_box_index(grid, voxel));
    *inside++ = fabs(value - (double)label) < 0.5;
  }
  return HB_OK;
}

static hb_status mend_labels(mending *work) {
  hb_context *context = work->surface->context;
  hb_surface_options plain = hb_surface_defaults();
  plain.by_label = true;
  plain.labels = work->options.labels;
  plain.label_count = work->options.label_count;
  hb_stage(context, 0, 0.1);
  HB_TRY(count_inner(work, &work->volume, &plain));
  const int64_t count = hb_surface_part_count(work->inner);
  HB_TRY(make_room(work->surface, count));
  hb_part *parts = NULL;
  hb_box *boxes = NULL;
  HB_SCRATCH(context, HB_MEMORY_HOST, parts, count + 1);
  HB_SCRATCH(context, HB_MEMORY_HOST, boxes, count + 1);
  hb_box grid;
  HB_TRY(hb_grid_box(context, &work->volume.grid, &grid));
  if (count > 0) {
    memcpy(parts, hb_surface_parts(work->inner), (size_t)count * sizeof *parts);
    bound_labels(&work->volume, &grid, parts, count, boxes);
  }
  for (int64_t i = 0; i < count; ++i) {
    hb_volume mask;
    HB_TRY(cut_out(work, &grid, &boxes[i], parts[i].label, &mask));
    hb_stage(context, 0.1 + 0.9 * (double)i / (double)count,
             0.1 + 0.9 * (double)(i + 1) / (double)count);
    HB_TRY(add_part(work, &mask, 0.5, &mask, parts[i]));
  }
  return HB_OK;
}

hb_status hb_count_mended(hb_surface *surface, const hb_surface_options *options) {
  hb_context *context = surface->context;
  if (options->first_slice != 0 || options->first_point != 0 ||
      options->slice_count != surface->volume.grid.size[2]) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "a slab cannot be made fit to print");
  }
  if (options->by_label && options->within_body) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT,
                   "labels do not show where the body is: stay within a mask of it instead");
  }
  HB_TRY(hb_check_mending(context, &surface->volume.grid, options->close_mm, options->thicken_mm));
  mending work = {.surface = surface, .options = *options};
  HB_TRY(hb_volume_input(context, &surface->volume, HB_MEMORY_HOST, &work.volume));
  const hb_status status = options->by_label ? mend_labels(&work) : mend_iso(&work);
  hb_surface_destroy(work.inner);
  return status;
}

hb_status hb_write_mended(const hb_surface *surface, const hb_mesh *mesh) {
  hb_context *context = surface->context;
  hb_mesh corners = *mesh;
  const size_t corner_bytes = hb_mesh_triangle_bytes(mesh);
  HB_TRY(hb_output(context, mesh->triangles, mesh->memory, corner_bytes, HB_MEMORY_HOST,
                   &corners.triangles));
  for (int64_t number = 0; number < surface->part_count; ++number) {
    const hb_mesh *made = &surface->mended[number];
    const hb_part *part = &surface->parts[number];
    const float *const from[2] = {made->points, made->normals};
    float *const to[2] = {mesh->points, mesh->normals};
    for (int array = 0; array < 2 && to[array] != NULL; ++array) {
      HB_TRY(hb_copy(context, to[array] + 3 * part->first_point, mesh->memory, from[array],
                     HB_MEMORY_HOST, hb_mesh_point_bytes(made)));
    }
    for (int64_t corner = 0; corner < 3 * made->triangle_count; ++corner) {
      hb_store_corner(&corners, 3 * part->first_triangle + corner, hb_load_corner(made, corner));
    }
  }
  return hb_copy(context, mesh->triangles, mesh->memory, corners.triangles, HB_MEMORY_HOST,
                 corner_bytes);
}
