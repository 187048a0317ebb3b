// The elements under a mask, or under some of a segmentation's labels.
#include "chainmail/body.h"
#include "materials/match.h"
#include "runtime/parallel.h"
#include "runtime/pixel.h"

#include <inttypes.h>
#include <string.h>

#define RUN 256

typedef struct selection {
  const hb_body *body;
  hb_volume mask; // on the lattice's grid
  const int64_t *labels;
  int label_count;
  uint8_t *groups;
  bool (*seen)[256]; // by each worker, for each group
} selection;

static uint8_t group_of(const selection *work, double value) {
  for (int i = 0; i < work->label_count && (value < 0 || value > 0); ++i) {
    if (work->labels[i] == 0 || (double)work->labels[i] == value) {
      return (uint8_t)(i + 1);
    }
  }
  return 0;
}

static void select_slices(void *data, int64_t begin, int64_t end, int worker) {
  const selection *work = data;
  const hb_lattice *lattice = &work->body->lattice;
  const int *size = lattice->size;
  memset(work->groups + begin * lattice->stride[2], 0,
         (size_t)((end - begin) * lattice->stride[2]));
  bool seen[256] = {false};
  double last = 0;
  uint8_t group = 0;
  for (int64_t row = begin * size[1]; row < HB_MIN(end, size[2]) * size[1]; ++row) {
    for (int x = 0; x < size[0]; x += RUN) {
      const int count = HB_MIN(RUN, size[0] - x);
      const int64_t first =
          hb_lattice_index(lattice, x, (int)(row % size[1]), (int)(row / size[1]));
      double values[RUN];
      hb_load_run(&work->mask, row * size[0] + x, count, values);
      for (int i = 0; i < count; ++i) {
        if (values[i] != last) {
          last = values[i];
          group = group_of(work, last);
        }
        if (group != 0 && hb_is_tissue(work->body->host_elements[first + i])) {
          work->groups[first + i] = group;
          seen[group] = true;
        }
      }
    }
  }
  for (int i = 1; i <= work->label_count; ++i) {
    work->seen[worker][i] |= seen[i];
  }
}

hb_status hb_select_elements(hb_body *body, const hb_volume *mask, const char *role,
                             const int64_t *labels, int label_count, uint8_t **groups) {
  hb_context *context = body->context;
  const int workers = hb_context_threads(context);
  selection work = {.body = body, .labels = labels, .label_count = label_count};
  hb_stage(context, 0, 0.3);
  HB_TRY(hb_match_grid(context, mask, role, &body->grid, &work.mask));
  HB_SCRATCH(context, HB_MEMORY_HOST, work.groups, body->lattice.count);
  HB_SCRATCH(context, HB_MEMORY_HOST, work.seen, workers);
  memset(work.seen, 0, (size_t)workers * sizeof *work.seen);
  hb_stage(context, 0.3, 0.6);
  HB_TRY(hb_parallel(context, body->lattice.tiles[2] * HB_TILE, 2, select_slices, &work));
  for (int i = 0; i < label_count; ++i) {
    const int group = labels[i] == 0 ? i + 1 : group_of(&work, (double)labels[i]); // if repeated
    bool seen = false;
    for (int worker = 0; worker < workers; ++worker) {
      seen |= work.seen[worker][group];
    }
    if (!seen && labels[i] == 0) {
      return HB_FAIL(context, HB_ERROR_DATA,
                     "%s covers no tissue: it is empty, or lies elsewhere in space", role);
    }
    if (!seen) {
      return HB_FAIL(context, HB_ERROR_DATA,
                     "label %" PRId64 " covers no tissue: %s lacks it, or lies elsewhere in space",
                     labels[i], role);
    }
  }
  *groups = work.groups;
  return HB_OK;
}
