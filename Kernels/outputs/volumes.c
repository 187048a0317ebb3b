// Each label's volume, before and after: the sum of the Jacobian over its voxels; and its motion.
//
// The sums are made on the CPU in whole numbers, so the order of adding cannot change them.
#include "hauberk/mask.h"
#include "hauberk/strain.h"
#include "mask/label_values.h"
#include "math/geometry.h"
#include "outputs/fields.h"
#include "runtime/parallel.h"
#include "runtime/pixel.h"
#include "tissue/body.h"
#include "tissue/owners.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// Steps in a Jacobian of 1: about as fine as a float's.
#define STEPS 0x1p22

// A voxel that spans several elements is sampled up to this many times along each axis.
#define MOST_SAMPLES 8

typedef struct sums {
  int64_t change;  // of (Jacobian - 1) * STEPS
  int64_t samples; // that lie in tissue
  int64_t offset[3];
  double most; // the largest square of a displacement, in mm
} sums;

typedef struct summing {
  hb_volume labels;
  const hb_label_summary *summaries;
  int64_t count;
  hb_lattice lattice; // on the host
  const hb_owners *owners;
  const float *jacobian;
  hb_affine to_lattice; // from the segmentation's indices
  int samples[3];
  hb_affine to_physical; // from offsets
  sums *totals;          // for each worker and label
  bool *covered;         // by each worker: whether a label lies on what is or was tissue
} summing;

static void add_sample(const summing *work, const double index[3], sums *total, bool *covered) {
  const int *size = work->lattice.size;
  double place[3];
  hb_affine_point(&work->to_lattice, index, place);
  int at[3];
  const int64_t owner = hb_owner_at(&work->lattice, work->owners, place, at);
  if (owner == HB_NO_OWNER) {
    return;
  }
  *covered = true;
  const double ratio = work->jacobian[at[0] + size[0] * (at[1] + (int64_t)size[1] * at[2])];
  total->change += (int64_t)((ratio - 1) * STEPS);
  if (hb_is_tissue(work->lattice.elements[owner])) {
    double units[3];
    double moved[3];
    for (int i = 0; i < 3; ++i) {
      units[i] = work->lattice.u[i][owner];
      total->offset[i] += work->lattice.u[i][owner];
    }
    hb_affine_vector(&work->to_physical, units, moved);
    total->most = HB_MAX(total->most, hb_squared_length_d(moved));
    ++total->samples;
  }
}

static void add_voxel(const summing *work, const int64_t voxel[3], sums *total, bool *covered) {
  const int *samples = work->samples;
  int sample[3];
  for (sample[2] = 0; sample[2] < samples[2]; ++sample[2]) {
    for (sample[1] = 0; sample[1] < samples[1]; ++sample[1]) {
      for (sample[0] = 0; sample[0] < samples[0]; ++sample[0]) {
        double index[3];
        for (int axis = 0; axis < 3; ++axis) {
          index[axis] = (double)voxel[axis] + (sample[axis] + 0.5) / samples[axis] - 0.5;
        }
        add_sample(work, index, total, covered);
      }
    }
  }
}

static int by_label(const void *label, const void *summary) {
  const int64_t wanted = *(const int64_t *)label;
  const int64_t found = ((const hb_label_summary *)summary)->label;
  return (wanted > found) - (wanted < found);
}

static void sum_rows(void *data, int64_t begin, int64_t end, int worker) {
  const summing work = *(const summing *)data;
  const int64_t *size = work.labels.grid.size;
  const hb_label_summary *last = work.summaries;
  bool covered = false;
  for (int64_t row = begin; row < end; ++row) {
    for (int64_t voxel[3] = {0, row % size[1], row / size[1]}; voxel[0] < size[0]; ++voxel[0]) {
      const int64_t label = hb_load_label(&work.labels, row * size[0] + voxel[0]);
      if (label == 0) {
        continue;
      }
      if (label != last->label) {
        last = bsearch(&label, work.summaries, (size_t)work.count, sizeof *last, by_label);
      }
      add_voxel(&work, voxel, work.totals + worker * work.count + (last - work.summaries),
                &covered);
    }
  }
  work.covered[worker] |= covered;
}

static hb_status sum_changes(hb_context *context, hb_body *body, summing *work) {
  const hb_grid grid = hb_body_grid(body);
  const int workers = hb_context_threads(context);
  work->to_lattice = hb_affine_between(&work->labels.grid, &grid);
  for (int axis = 0; axis < 3; ++axis) {
    double elements = 1;
    for (int row = 0; row < 3; ++row) {
      elements = fmax(elements, round(fabs(work->to_lattice.linear[row][axis])));
    }
    work->samples[axis] = (int)fmin(elements, MOST_SAMPLES);
  }
  float *jacobian = NULL;
  HB_SCRATCH(context, HB_MEMORY_HOST, jacobian, hb_grid_voxels(&grid));
  hb_stage(context, 0.2, 0.6);
  HB_TRY(hb_element_jacobians(body, jacobian));
  work->jacobian = jacobian;
  work->owners = hb_host_owners(body);
  work->lattice = *hb_body_lattice(body); // only now, as that call may move it off the card
  HB_TRY(hb_input(context, work->lattice.elements, hb_body_memory(body),
                  (size_t)work->lattice.count * sizeof(hb_element), HB_MEMORY_HOST,
                  (void **)&work->lattice.elements));
  HB_TRY(hb_fetch_offsets(body, work->lattice.u, work->lattice.u));
  work->to_physical = hb_units_to_physical(body);
  HB_SCRATCH(context, HB_MEMORY_HOST, work->totals, workers * work->count);
  HB_SCRATCH(context, HB_MEMORY_HOST, work->covered, workers);
  memset(work->totals, 0, (size_t)(workers * work->count) * sizeof *work->totals);
  memset(work->covered, 0, (size_t)workers * sizeof *work->covered);
  const int64_t *size = work->labels.grid.size;
  hb_stage(context, 0.6, 1);
  HB_TRY(hb_parallel(context, size[1] * size[2], 64, sum_rows, work));
  for (int worker = 1; worker < workers; ++worker) {
    work->covered[0] |= work->covered[worker];
    for (int64_t i = 0; i < work->count; ++i) {
      const sums *part = &work->totals[worker * work->count + i];
      sums *total = &work->totals[i];
      total->change += part->change;
      total->samples += part->samples;
      total->most = HB_MAX(total->most, part->most);
      for (int axis = 0; axis < 3; ++axis) {
        total->offset[axis] += part->offset[axis];
      }
    }
  }
  return HB_OK;
}

static hb_status label_volumes(hb_context *context, hb_body *body, const hb_volume *segmentation,
                               hb_label_volume *volumes, int64_t capacity, int64_t *count) {
  HB_TRY(hb_volume_check(context, segmentation, "the segmentation"));
  if (volumes == NULL || count == NULL || capacity < 1) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT,
                   "the volumes or their count are null, or their capacity is not positive");
  }
  summing work = {0};
  hb_label_summary *summaries = NULL;
  const int64_t room = HB_MIN(capacity, hb_grid_voxels(&segmentation->grid));
  HB_SCRATCH(context, HB_MEMORY_HOST, summaries, room);
  hb_stage(context, 0, 0.2);
  HB_TRY(hb_tidy_labels(context, segmentation, HB_NEGATIVE_QUIET, &work.labels));
  HB_TRY(hb_summarise_labels(context, &work.labels, summaries, room, &work.count));
  if (work.count < 0) {
    return HB_FAIL(context, HB_ERROR_DATA,
                   "the segmentation has over %" PRId64
                   " labels, or a value that is negative or not whole",
                   capacity);
  }
  if (work.count == 0) {
    return HB_FAIL(context, HB_ERROR_DATA, "the segmentation covers no tissue: it is empty");
  }
  work.summaries = summaries;
  HB_TRY(sum_changes(context, body, &work));
  if (!work.covered[0]) {
    return HB_FAIL(context, HB_ERROR_DATA,
                   "the segmentation covers no tissue: its labels lie elsewhere in space");
  }
  const double voxel_ml = hb_voxel_ml(&segmentation->grid);
  const double steps = STEPS * work.samples[0] * work.samples[1] * work.samples[2];
  for (int64_t i = 0; i < work.count; ++i) {
    const double voxels = (double)summaries[i].voxels;
    const sums *total = &work.totals[i];
    volumes[i] = (hb_label_volume){.label = summaries[i].label,
                                   .before_ml = voxels * voxel_ml,
                                   .after_ml = (voxels + (double)total->change / steps) * voxel_ml,
                                   .most_mm = sqrt(total->most)};
    double mean[3];
    for (int axis = 0; axis < 3; ++axis) {
      mean[axis] = (double)total->offset[axis] / (double)HB_MAX(total->samples, 1);
    }
    hb_affine_vector(&work.to_physical, mean, volumes[i].moved_mm);
  }
  *count = work.count;
  return HB_OK;
}

hb_status hb_body_label_volumes(hb_body *body, const hb_volume *segmentation,
                                hb_label_volume *volumes, int64_t capacity, int64_t *count) {
  hb_context *context = hb_body_context(body);
  return HB_CALL(context, label_volumes(context, body, segmentation, volumes, capacity, count));
}
