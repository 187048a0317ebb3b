#define HB_MAP_GRAIN 2048
#include "surface/labels.h"

#include "runtime/scan.h"

#include <inttypes.h>

HB_PATCHING_STEPS(HB_DEFINE_MAP)

#define OVER(count, name) HB_TRY(HB_MAP(context, where, name, count, &work))

// Turns what comes before each part into its own counts.
static hb_status fetch_parts(hb_surface *surface, const hb_part *made, int64_t count) {
  HB_SCRATCH(surface->context, HB_MEMORY_HOST, surface->parts, count + 1);
  hb_part *parts = surface->parts;
  HB_TRY(hb_copy(surface->context, parts, HB_MEMORY_HOST, made, surface->memory,
                 (size_t)(count + 1) * sizeof *parts));
  for (int64_t i = 0; i < count; ++i) {
    parts[i].voxels = parts[i + 1].voxels - parts[i].voxels;
    parts[i].point_count = parts[i + 1].first_point - parts[i].first_point;
    parts[i].triangle_count = parts[i + 1].first_triangle - parts[i].first_triangle;
  }
  surface->part_count = count;
  surface->totals.own = (hb_counts){parts[count].first_point, parts[count].first_triangle};
  surface->totals.numbered_points = surface->totals.own.points;
  return HB_OK;
}

static hb_status count_patches(hb_surface *surface, uint32_t largest) {
  hb_context *context = surface->context;
  const hb_memory where = surface->memory;
  const int64_t words = surface->cubes.stored_words;
  hb_patching work = hb_patching_of(surface);
  hb_label_patches *patches = &work.patches;
  HB_SCRATCH(context, where, patches->first, words + 1);
  OVER(words, hb_count_patches);
  HB_TRY(hb_scan_wide(context, where, patches->first, words, &patches->count));
  if (words > INT32_MAX || patches->count > INT32_MAX) {
    return HB_FAIL(context, HB_ERROR_DATA, "the label image has too much surface for one mesh");
  }
  HB_TRY(hb_progress(context, 0.3));
  HB_SCRATCH(context, where, patches->entries, patches->count);
  HB_SCRATCH(context, where, work.pairs.keys, patches->count);
  HB_SCRATCH(context, where, work.pairs.values, patches->count);
  OVER(surface->cubes.own_words, hb_enter_patches);
  HB_TRY(hb_sort_pairs(context, where, &work.pairs, (int32_t)patches->count, largest));

  HB_TRY(hb_progress(context, 0.6));
  HB_SCRATCH(context, where, patches->list, patches->count);
  HB_SCRATCH(context, where, patches->sums, HB_SUMS * patches->count + 1);
  OVER(patches->count, hb_lay_patch);
  HB_TRY(hb_scan_wide(context, where, patches->sums, HB_SUMS * patches->count, NULL));
  int64_t parts = 0; // their stretch is the first
  HB_TRY(hb_copy(context, &parts, HB_MEMORY_HOST, patches->sums + patches->count, where,
                 sizeof parts));
  HB_SCRATCH(context, where, work.parts, parts + 1);
  OVER(patches->count + 1, hb_start_part);
  surface->patches = *patches;
  return fetch_parts(surface, work.parts, parts);
}

static void warn_of_absent(const hb_surface *surface, const hb_surface_options *options) {
  for (int64_t i = 0; i < options->label_count; ++i) {
    int64_t at = 0;
    for (int64_t span = surface->part_count; span > 1; span -= span >> 1) {
      at += surface->parts[at + (span >> 1)].label <= options->labels[i] ? span >> 1 : 0;
    }
    if (surface->parts[at].label != options->labels[i]) {
      hb_warn(surface->context, "label %" PRId64 " is not in the image", options->labels[i]);
    }
  }
}

hb_status hb_count_labels(hb_surface *surface, const hb_volume *volume,
                          const hb_surface_options *options) {
  hb_context *context = surface->context;
  uint32_t largest = 0;
  hb_stage(context, 0, 0.5);
  HB_TRY(hb_find_runs(context, volume, &surface->cubes,
                      options->label_count > 0 ? options->labels : NULL, options->label_count,
                      surface->memory, &surface->patches.runs, &largest));
  hb_stage(context, 0.5, 1);
  HB_TRY(count_patches(surface, largest));
  warn_of_absent(surface, options);
  return HB_OK;
}

hb_status hb_move_patches_to_host(hb_surface *surface) {
  hb_label_patches *patches = &surface->patches;
  const int64_t words = surface->cubes.stored_words;
  const hb_array arrays[] = {HB_ARRAY(patches->runs.starts, words),
                             HB_ARRAY(patches->runs.first, words + 1),
                             HB_ARRAY(patches->runs.labels, patches->runs.count),
                             HB_ARRAY(patches->first, words + 1),
                             HB_ARRAY(patches->list, patches->count),
                             HB_ARRAY(patches->entries, patches->count),
                             HB_ARRAY(patches->sums, HB_SUMS * patches->count + 1)};
  return hb_move_to_host(surface->context, arrays, sizeof arrays / sizeof *arrays);
}

HB_SHARED void write_patch(const hb_patching *work, int64_t place) {
  const hb_patch *patch = &work->patches.list[place];
  const hb_cells cells = hb_patch_cells(patch);
  const uint64_t meshed = hb_meshed_cells(&work->cubes, patch->word, &cells);
  hb_word_points owners[8];
  for (int corner = 0; corner < 8; corner += meshed >> 63 != 0 ? 1 : 2) {
    owners[corner] = hb_points_beside(work, place, corner);
  }
  hb_write_cells(&work->mesh, hb_cases, &cells, meshed, owners, work->mirrored, 0,
                 hb_sum_before(&work->patches, HB_SUM_TRIANGLES, place));
  int64_t number = owners[0].first[0];
  for (int axis = 0; axis < 3; ++axis) {
    for (uint64_t left = owners[0].cut[axis]; left != 0; left &= left - 1) {
      hb_write_patch_point(work, patch, &cells, axis, hb_lowest_bit(left), number++);
    }
  }
}

HB_SHARED void write_patches(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const hb_patching work = *(const hb_patching *)data;
  for (int64_t place = begin; place < end; ++place) {
    write_patch(&work, place);
  }
}
HB_DEFINE_VECTORISED(write_patches)

hb_status hb_write_labels(const hb_surface *surface, const hb_mesh *mesh) {
  hb_context *context = surface->context;
  if (surface->memory == HB_MEMORY_DEVICE) {
    return HB_ON_CUDA(hb_write_labels_cuda(surface, mesh));
  }
  hb_patching work = hb_patching_of(surface);
  work.mesh = *mesh;
  return hb_parallel(context, work.patches.count, HB_MAP_GRAIN,
                     HB_VECTORISED(context, write_patches), &work);
}
