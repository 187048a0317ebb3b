#define HB_MAP_GRAIN 8192
#include "surface/runs.h"

#include "mask/label_values.h"
#include "runtime/scan.h"

#include <inttypes.h>
#include <stdlib.h>

HB_DEFINE_FOLD(hb_count_runs)
HB_DEFINE_MAP(hb_read_runs)

// Grey values differ from one voxel to the next, where even a fine parcellation has runs of three.
// A small or noisy label image passes, by its size or by its few values.
#define MOST_CHOPPINESS 20000
#define FEW_VALUES 64

static int rising(const void *left, const void *right) {
  const uint32_t a = *(const uint32_t *)left;
  const uint32_t b = *(const uint32_t *)right;
  return (a > b) - (a < b);
}

static hb_status place_wanted(hb_context *context, const int64_t *wanted, int64_t count,
                              hb_memory where, hb_reading *work) {
  uint32_t *sorted = NULL;
  HB_SCRATCH(context, HB_MEMORY_HOST, sorted, count);
  for (int64_t i = 0; i < count; ++i) {
    if (wanted[i] < 1 || wanted[i] > UINT32_MAX) {
      return HB_FAIL(context, HB_ERROR_ARGUMENT, "labels are 1 to %" PRIu32 ", not %" PRId64,
                     UINT32_MAX, wanted[i]);
    }
    sorted[i] = (uint32_t)wanted[i];
  }
  qsort(sorted, (size_t)count, sizeof *sorted, rising);
  work->wanted_count = count;
  return hb_input(context, sorted, HB_MEMORY_HOST, (size_t)count * sizeof *sorted, where,
                  (void **)&work->wanted);
}

static hb_status name_bad_voxel(hb_context *context, const hb_volume *volume, int64_t at) {
  const int64_t *size = volume->grid.size;
  const int digits = volume->pixel == HB_FLOAT32 ? 9 : 17; // so that no fraction looks whole
  return HB_FAIL(context, HB_ERROR_DATA,
                 "this is no label image: voxel (%" PRId64 ", %" PRId64 ", %" PRId64 ") is %.*g, "
                 "and labels are whole numbers from 0 to %" PRIu32
                 "; for a scan, give an iso value",
                 at % size[0], at / size[0] % size[1], at / size[0] / size[1], digits,
                 hb_pixel_load(volume->data, volume->pixel, at), UINT32_MAX);
}

static hb_status check_labels(hb_context *context, bool all, hb_tally found) {
  if (all && found.sum > MOST_CHOPPINESS && found.most > FEW_VALUES) {
    return HB_FAIL(context, HB_ERROR_DATA,
                   "this is no label image: its values change at most voxels; for a scan, give an "
                   "iso value, or else name the labels");
  }
  return HB_OK;
}

// Leaves a scratch array in the memory `where`.
static hb_status move_to(hb_context *context, hb_memory from, hb_memory where, size_t bytes,
                         void **array) {
  void *before = *array;
  HB_TRY(hb_input(context, before, from, bytes, where, array));
  hb_release(context, from != where ? before : NULL);
  return HB_OK;
}

static hb_status count_runs(hb_context *context, const hb_volume *volume, hb_reading *work,
                            hb_tally *found) {
  const hb_memory from = volume->memory;
  work->voxels = volume->data;
  HB_TRY(from == HB_MEMORY_HOST ? hb_mark_changes_cpu(context, volume, &work->cubes)
                                : HB_ON_CUDA(hb_mark_changes_cuda(context, volume, &work->cubes)));
  return HB_FOLD(context, from, hb_count_runs, work->cubes.stored_words, work, found);
}

// Few images need tidying, so only those pay for it.
static hb_status count_tidied_runs(hb_context *context, const hb_volume *volume, hb_reading *work,
                                   hb_tally *found) {
  hb_volume tidy;
  hb_volume local;
  HB_TRY(hb_tidy_labels(context, volume, HB_NEGATIVE_WARNS, &tidy));
  const int64_t fault = hb_find_no_label(&tidy);
  if (fault >= 0) {
    return name_bad_voxel(context, &tidy, fault);
  }
  HB_TRY(hb_volume_input(context, &tidy, volume->memory, &local));
  return count_runs(context, &local, work, found);
}

hb_status hb_find_runs(hb_context *context, const hb_volume *volume, const hb_cubes *cubes,
                       const int64_t *wanted, int64_t wanted_count, hb_memory where, hb_runs *runs,
                       uint32_t *largest) {
  const hb_memory from = where == HB_MEMORY_HOST ? where : volume->memory;
  const int64_t words = cubes->stored_words;
  hb_volume local;
  HB_TRY(hb_volume_input(context, volume, from, &local));
  hb_reading work = {.cubes = *cubes, .pixel = local.pixel};
  if (wanted != NULL) {
    HB_TRY(place_wanted(context, wanted, wanted_count, from, &work));
  }
  HB_SCRATCH(context, from, work.runs.starts, words);
  HB_SCRATCH(context, from, work.runs.first, words + 1);
  work.cubes.inside = work.runs.starts;
  hb_tally found;
  HB_TRY(count_runs(context, &local, &work, &found));
  HB_TRY(found.most == HUGE_VAL ? count_tidied_runs(context, &local, &work, &found) : HB_OK);
  HB_TRY(check_labels(context, wanted == NULL, found));
  *largest = (uint32_t)found.most;

  int64_t count = 0;
  HB_TRY(hb_scan_wide(context, from, work.runs.first, words, &count));
  HB_SCRATCH(context, from, work.runs.labels, count);
  HB_TRY(HB_MAP(context, from, hb_read_runs, words, &work));
  *runs = work.runs;
  runs->count = count;
  HB_TRY(
      move_to(context, from, where, (size_t)words * sizeof *runs->starts, (void **)&runs->starts));
  HB_TRY(move_to(context, from, where, (size_t)(words + 1) * sizeof *runs->first,
                 (void **)&runs->first));
  return move_to(context, from, where, (size_t)count * sizeof *runs->labels,
                 (void **)&runs->labels);
}
