// Joins the layers of a segmentation into one label image. Each value that is not 0 is looked up
// among the segments, which are sorted by layer and value.
#include "hauberk/segments.h"

#include "hauberk/labels.h"
#include "runtime/parallel.h"
#include "runtime/pixel.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { RUN = 1024 }; // voxels that a thread takes at a time

typedef struct listing {
  int64_t layer;
  double value;
  int place; // in the caller's list
} listing;

typedef struct tally {
  int64_t overlaps;
  int64_t strays;
} tally;

typedef struct flattening {
  hb_volume layers;
  int layer_count;
  const hb_segment *segments;
  const listing *listings;
  int count;
  hb_volume labels;
  tally *tallies; // one for each worker
} flattening;

static bool is_label(int64_t value) { return value >= 1 && value <= UINT32_MAX; }

static hb_status check_segments(hb_context *context, const hb_segment *segments, int count) {
  if (count < 0 || count > HB_MOST_SEGMENTS || (count > 0 && segments == NULL)) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the segments must be a list of at most %d",
                   HB_MOST_SEGMENTS);
  }
  for (int place = 0; place < count; ++place) {
    if (!is_label(segments[place].value)) {
      return HB_FAIL(context, HB_ERROR_ARGUMENT,
                     "a segment's value must be from 1 to %" PRIu32 ", not %" PRId64, UINT32_MAX,
                     segments[place].value);
    }
  }
  return HB_OK;
}

static hb_status number_segments(hb_context *context, hb_segment *segments, int count) {
  HB_TRY(check_segments(context, segments, count));
  int64_t last = 0;
  for (int place = 0; place < count; ++place) {
    last = segments[place].value > last ? segments[place].value : last;
  }
  for (int place = 0; place < count; ++place) {
    int first = 0;
    while (segments[first].value != segments[place].value) {
      ++first;
    }
    segments[place].label = first == place ? segments[place].value : ++last;
  }
  if (last > UINT32_MAX) {
    return HB_FAIL(context, HB_ERROR_DATA,
                   "the label values are too large to tell the segments apart");
  }
  return HB_OK;
}

// Of two segments that share their voxels, the one listed later comes first.
static int compare_listings(const void *one, const void *other) {
  const listing *a = one;
  const listing *b = other;
  return a->layer != b->layer   ? (a->layer < b->layer ? -1 : 1)
         : a->value != b->value ? (a->value < b->value ? -1 : 1)
                                : b->place - a->place;
}

// The place of the segment with this value, among the listings of one layer; or -1.
static int find_place(const listing *first, const listing *end, double value) {
  for (const listing *beyond = end; first < beyond;) {
    const listing *middle = first + (beyond - first) / 2;
    if (middle->value < value) {
      first = middle + 1;
    } else {
      beyond = middle;
    }
  }
  return first < end && first->value == value ? first->place : -1;
}

static void store_label(const hb_volume *labels, int64_t voxel, int64_t label) {
  if (labels->pixel == HB_UINT8) {
    ((uint8_t *)labels->data)[voxel] = (uint8_t)label;
  } else if (labels->pixel == HB_UINT16) {
    ((uint16_t *)labels->data)[voxel] = (uint16_t)label;
  } else {
    ((uint32_t *)labels->data)[voxel] = (uint32_t)label;
  }
}

static void flatten_run(const flattening *work, int64_t start, int length, tally *counts) {
  int winner[RUN];
  bool shared[RUN];
  for (int at = 0; at < length; ++at) {
    winner[at] = -1;
    shared[at] = false;
  }
  const listing *const last = work->listings + work->count;
  for (const listing *first = work->listings, *end = first; first < last; first = end) {
    while (end < last && end->layer == first->layer) {
      ++end;
    }
    for (int at = 0; at < length; ++at) {
      const double value = hb_pixel_load(work->layers.data, work->layers.pixel,
                                         (start + at) * work->layer_count + first->layer);
      if (!(fabs(value) <= HB_LABEL_TOLERANCE)) {
        const bool is_whole = fabs(value - rint(value)) <= HB_LABEL_TOLERANCE;
        const int place = is_whole ? find_place(first, end, rint(value)) : -1;
        counts->strays += place < 0;
        shared[at] = shared[at] || (place >= 0 && winner[at] >= 0);
        winner[at] = place > winner[at] ? place : winner[at];
      }
    }
  }
  for (int at = 0; at < length; ++at) {
    counts->overlaps += shared[at];
    store_label(&work->labels, start + at, winner[at] < 0 ? 0 : work->segments[winner[at]].label);
  }
}

static void flatten_voxels(void *data, int64_t begin, int64_t end, int worker) {
  const flattening *work = data;
  tally counts = work->tallies[worker];
  for (int64_t start = begin; start < end; start += RUN) {
    flatten_run(work, start, (int)(end - start < RUN ? end - start : RUN), &counts);
  }
  work->tallies[worker] = counts;
}

static hb_status list_segments(hb_context *context, flattening *work, hb_pixel pixel) {
  if (pixel != HB_UINT8 && pixel != HB_UINT16 && pixel != HB_UINT32) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the label image must be uint8, uint16 or uint32");
  }
  const int64_t greatest = ((int64_t)1 << 8 * hb_pixel_size(pixel)) - 1;
  listing *listings = NULL;
  HB_SCRATCH(context, HB_MEMORY_HOST, listings, work->count + 1);
  for (int place = 0; place < work->count; ++place) {
    const hb_segment *segment = &work->segments[place];
    if (segment->layer < 0 || segment->layer >= work->layer_count) {
      return HB_FAIL(context, HB_ERROR_ARGUMENT,
                     "a segment's layer must be from 0 to %d, not %" PRId64, work->layer_count - 1,
                     segment->layer);
    }
    if (segment->label < 1 || segment->label > greatest) {
      return HB_FAIL(context, HB_ERROR_ARGUMENT,
                     "a segment's label must be from 1 to %" PRId64 ", not %" PRId64, greatest,
                     segment->label);
    }
    listings[place] = (listing){segment->layer, (double)segment->value, place};
  }
  qsort(listings, (size_t)work->count, sizeof *listings, compare_listings);
  work->listings = listings;
  return HB_OK;
}

static hb_status flatten(hb_context *context, const hb_volume *layers, int layer_count,
                         const hb_segment *segments, int count, const hb_volume *labels,
                         int64_t *strays) {
  HB_TRY(hb_volume_check(context, layers, "the layers"));
  HB_TRY(hb_volume_check(context, labels, "the label image"));
  HB_TRY(hb_volume_check_like(context, labels, "the label image", labels->pixel, &layers->grid));
  HB_TRY(check_segments(context, segments, count));
  if (layer_count < 1 || layer_count > HB_MOST_SEGMENTS) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "there must be 1 to %d layers, not %d",
                   HB_MOST_SEGMENTS, layer_count);
  }
  flattening work = {.layer_count = layer_count, .segments = segments, .count = count};
  HB_TRY(list_segments(context, &work, labels->pixel));
  hb_volume values = *layers;
  values.grid.size[0] *= layer_count;
  if (hb_volumes_overlap(&values, labels)) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the label image overlaps the layers in memory");
  }
  HB_TRY(hb_volume_input(context, &values, HB_MEMORY_HOST, &work.layers));
  HB_TRY(hb_volume_output(context, labels, HB_MEMORY_HOST, &work.labels));
  const int workers = hb_context_threads(context);
  HB_SCRATCH(context, HB_MEMORY_HOST, work.tallies, workers);
  HB_TRY(hb_fill(context, work.tallies, HB_MEMORY_HOST, 0, (size_t)workers * sizeof(tally)));
  HB_TRY(hb_parallel(context, hb_grid_voxels(&layers->grid), 64 * RUN, flatten_voxels, &work));

  tally total = {0, 0};
  for (int worker = 0; worker < workers; ++worker) {
    total.overlaps += work.tallies[worker].overlaps;
    total.strays += work.tallies[worker].strays;
  }
  if (total.overlaps > 0) {
    hb_warn(context, "segments overlap in %" PRId64 " voxel%s, where the one listed last wins",
            total.overlaps, total.overlaps == 1 ? "" : "s");
  }
  if (strays != NULL) {
    *strays = total.strays;
  }
  return hb_volume_deliver(context, &work.labels, labels);
}

hb_status hb_segments_number(hb_context *context, hb_segment *segments, int count) {
  return HB_CALL(context, number_segments(context, segments, count));
}

hb_status hb_segments_flatten(hb_context *context, const hb_volume *layers, int layer_count,
                              const hb_segment *segments, int count, const hb_volume *labels,
                              int64_t *strays) {
  return HB_CALL(context, flatten(context, layers, layer_count, segments, count, labels, strays));
}
