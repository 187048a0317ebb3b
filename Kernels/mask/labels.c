// The voxel count and centroid of each label.
//
// Each thread adds runs of equal voxels into its own hash table, and stops at the first value that
// no label image has. The sums are whole numbers, so the order of adding cannot change them.
#include "hauberk/mask.h"
#include "mask/bits.h"
#include "mask/label_values.h"
#include "runtime/parallel.h"

#include <stdlib.h>

typedef struct label_sums {
  int64_t label;
  int64_t voxels;
  uint64_t index_sums[3];
} label_sums;

typedef struct label_table {
  label_sums *entries; // in the order that they were met
  int64_t *slots;      // 1 plus the number of an entry, or 0
  int64_t count;       // -1 once the volume proves to be no label image
} label_table;

typedef struct labels_pass {
  hb_volume volume;
  int64_t capacity;
  int slot_bits;
  label_table *tables; // one for each worker
} labels_pass;

static void add(const labels_pass *pass, label_table *table, const label_sums *sums) {
  const uint64_t golden_ratio = 0x9E3779B97F4A7C15U;
  const uint64_t last_slot = ((uint64_t)1 << pass->slot_bits) - 1;
  uint64_t slot = (uint64_t)sums->label * golden_ratio >> (64 - pass->slot_bits);
  for (; table->slots[slot] != 0; slot = (slot + 1) & last_slot) {
    label_sums *entry = &table->entries[table->slots[slot] - 1];
    if (entry->label == sums->label) {
      entry->voxels += sums->voxels;
      for (int axis = 0; axis < 3; ++axis) {
        entry->index_sums[axis] += sums->index_sums[axis];
      }
      return;
    }
  }
  if (table->count == pass->capacity) {
    table->count = -1;
    return;
  }
  table->entries[table->count++] = *sums;
  table->slots[slot] = table->count;
}

// Negative for a value that is no label.
static int64_t label_at(const hb_volume *volume, int64_t voxel) {
  if (volume->pixel == HB_INT64 || volume->pixel == HB_UINT64) {
    return ((const int64_t *)volume->data)[voxel];
  }
  const double value = hb_pixel_load(volume->data, volume->pixel, voxel);
  return value >= 0 && value < 0x1p63 && (double)(int64_t)value == value ? (int64_t)value : -1;
}

static void labels_task(void *data, int64_t begin, int64_t end, int worker) {
  const labels_pass *pass = data;
  const int64_t *size = pass->volume.grid.size;
  label_table table = pass->tables[worker];
  for (int64_t row = begin; row < end && table.count >= 0; ++row) {
    const uint64_t y = (uint64_t)(row % size[1]);
    const uint64_t z = (uint64_t)(row / size[1]);
    for (int64_t x = 0; x < size[0] && table.count >= 0;) {
      const int64_t voxel = row * size[0] + x;
      const int64_t label = label_at(&pass->volume, voxel);
      const int64_t length = hb_run_length(&pass->volume, voxel, size[0] - x);
      if (label < 0) {
        table.count = -1;
      } else if (label > 0) {
        const uint64_t voxels = (uint64_t)length;
        const uint64_t sum_of_x = voxels * (uint64_t)(2 * x + length - 1) / 2;
        add(pass, &table, &(label_sums){label, length, {sum_of_x, voxels * y, voxels * z}});
      }
      x += length;
    }
  }
  pass->tables[worker].count = table.count;
}

static hb_status make_tables(hb_context *context, int workers, labels_pass *pass) {
  pass->slot_bits = 1;
  while (((int64_t)1 << pass->slot_bits) < 2 * pass->capacity) {
    ++pass->slot_bits;
  }
  const int64_t slot_count = (int64_t)1 << pass->slot_bits;
  label_sums *entries;
  int64_t *slots;
  HB_SCRATCH(context, HB_MEMORY_HOST, pass->tables, workers);
  HB_SCRATCH(context, HB_MEMORY_HOST, entries, workers * pass->capacity);
  HB_SCRATCH(context, HB_MEMORY_HOST, slots, workers * slot_count);
  for (int worker = 0; worker < workers; ++worker) {
    pass->tables[worker] =
        (label_table){entries + worker * pass->capacity, slots + worker * slot_count, 0};
  }
  return hb_fill(context, slots, HB_MEMORY_HOST, 0, (size_t)(workers * slot_count) * sizeof *slots);
}

// Adds every table into the first.
static void merge_tables(const labels_pass *pass, int workers) {
  label_table *merged = &pass->tables[0];
  for (int worker = 1; worker < workers; ++worker) {
    const label_table *table = &pass->tables[worker];
    merged->count = table->count < 0 ? -1 : merged->count;
    for (int64_t entry = 0; entry < table->count && merged->count >= 0; ++entry) {
      add(pass, merged, &table->entries[entry]);
    }
  }
}

static int by_label(const void *one, const void *other) {
  const int64_t first = ((const label_sums *)one)->label;
  const int64_t second = ((const label_sums *)other)->label;
  return (first > second) - (first < second);
}

static hb_status summarise_labels(hb_context *context, const hb_volume *labels,
                                  hb_label_summary *summaries, int64_t capacity, int64_t *count) {
  HB_TRY(hb_volume_check(context, labels, "the label image"));
  if (count == NULL || capacity < 0 || (summaries == NULL && capacity > 0)) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT,
                   "the summaries or their count are null, or their capacity is negative");
  }
  const int workers = hb_context_threads(context);
  const int64_t *size = labels->grid.size;
  labels_pass pass = {.capacity = HB_MIN(capacity, hb_grid_voxels(&labels->grid))};
  HB_TRY(hb_tidy_labels(context, labels, HB_NEGATIVE_QUIET, &pass.volume));
  HB_TRY(make_tables(context, workers, &pass));
  HB_TRY(hb_parallel(context, size[1] * size[2], hb_rows_in_turn(8 * size[0]), labels_task, &pass));
  merge_tables(&pass, workers);

  label_sums *entries = pass.tables[0].entries;
  *count = pass.tables[0].count;
  qsort(entries, (size_t)HB_MAX(*count, 0), sizeof *entries, by_label);
  for (int64_t i = 0; i < HB_MIN(*count, capacity); ++i) {
    double centre[3];
    for (int axis = 0; axis < 3; ++axis) {
      centre[axis] = (double)entries[i].index_sums[axis] / (double)entries[i].voxels;
    }
    summaries[i].label = entries[i].label;
    summaries[i].voxels = entries[i].voxels;
    hb_grid_to_point(&labels->grid, centre, summaries[i].centroid);
  }
  return HB_OK;
}

hb_status hb_summarise_labels(hb_context *context, const hb_volume *labels,
                              hb_label_summary *summaries, int64_t capacity, int64_t *count) {
  return HB_CALL(context, summarise_labels(context, labels, summaries, capacity, count));
}
