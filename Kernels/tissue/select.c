// The voxels and the elements under a mask, or under some of a segmentation's labels.
//
// Both are read at the centres of the scan's voxels. One on a finer grid has more between those
// centres. So that a label moves whole, a movable voxel with no label takes the first that it
// holds; and a label or mask that is left with no voxel takes all that hold any of it.
#include "mask/label_values.h"
#include "mask/match.h"
#include "math/geometry.h"
#include "runtime/pixel.h"
#include "tissue/coarse.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define RUN 256

// A mask is finer than the scan when one of its steps is less than this part of a voxel.
#define FINER 0.9

typedef struct grouping {
  const hb_body *body;
  hb_volume mask;    // in host memory
  hb_volume matched; // on the scan's grid
  const int64_t *labels;
  int label_count;
  uint8_t *voxels;
  bool present[256]; // whether each group has a voxel at the centres
} grouping;

static bool is_set(double value) { return value < 0 || value > 0; }

static uint8_t group_of(const int64_t *labels, int label_count, double value) {
  for (int i = 0; i < label_count && is_set(value); ++i) {
    if (labels[i] == 0 || (double)labels[i] == value) {
      return (uint8_t)(i + 1);
    }
  }
  return 0;
}

static void group_runs(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const grouping work = *(const grouping *)data;
  double last = 0;
  uint8_t group = 0;
  for (int64_t start = begin; start < end; start += RUN) {
    const int count = (int)HB_MIN(RUN, end - start);
    double values[RUN];
    hb_load_run(&work.matched, start, count, values);
    for (int i = 0; i < count; ++i) {
      if (values[i] != last) {
        last = values[i];
        group = group_of(work.labels, work.label_count, last);
      }
      work.voxels[start + i] = group;
    }
  }
}

static bool is_finer(const grouping *work) {
  const hb_affine to_scan = hb_affine_between(&work->mask.grid, &work->matched.grid);
  bool finer = false;
  for (int axis = 0; axis < 3; ++axis) {
    finer |= hypot(hypot(to_scan.linear[0][axis], to_scan.linear[1][axis]),
                   to_scan.linear[2][axis]) < FINER;
  }
  return finer && work->matched.data != work->mask.data;
}

// `from` is the number of one of the mask's voxels, and `to` of the scan's that holds its centre.
typedef void (*visitor)(const grouping *work, int64_t from, int64_t to);

static hb_status visit_set_voxels(const grouping *work, visitor visit) {
  const hb_affine to_scan = hb_affine_between(&work->mask.grid, &work->matched.grid);
  const int64_t *size = work->mask.grid.size;
  const int64_t *scan_size = work->matched.grid.size;
  for (int64_t row = 0; row < size[1] * size[2]; ++row) {
    const int64_t slice = row / size[1];
    HB_TRY(row % size[1] == 0 ? hb_progress(work->body->context, 0) : HB_OK);
    for (int64_t x = 0; x < size[0]; ++x) {
      if (!is_set(hb_pixel_load(work->mask.data, work->mask.pixel, row * size[0] + x))) {
        continue;
      }
      const double index[3] = {(double)x, (double)(row % size[1]), (double)slice};
      double place[3];
      hb_affine_point(&to_scan, index, place);
      int64_t to = 0;
      for (int axis = 2; axis >= 0 && to >= 0; --axis) {
        const double raised = place[axis] + 0.5;
        const bool inside = raised >= 0 && raised < (double)scan_size[axis];
        to = inside ? to * scan_size[axis] + (int64_t)raised : -1;
      }
      if (to >= 0) {
        visit(work, row * size[0] + x, to);
      }
    }
  }
  return HB_OK;
}

static bool is_fixed_voxel(const hb_body *body, int64_t number) {
  if (hb_has_owners(&body->owners.host)) {
    return (body->owners.host.codes[number] & HB_FIXED_VOXEL) != 0;
  }
  const hb_box all = hb_box_of(body->lattice.size);
  int at[3];
  hb_box_voxel(&all, number, at);
  return (body->host_elements[hb_element_at(&body->lattice, at)] & HB_FIXED) != 0;
}

// It does not depend on which labels are asked for, so a label is held as it was detached.
static void label_unlabelled(const grouping *work, int64_t from, int64_t to) {
  const size_t bytes = hb_pixel_size(work->mask.pixel);
  if (!is_set(hb_pixel_load(work->matched.data, work->matched.pixel, to)) &&
      !is_fixed_voxel(work->body, to)) {
    memcpy((char *)work->matched.data + (size_t)to * bytes,
           (const char *)work->mask.data + (size_t)from * bytes, bytes);
  }
}

static void place_absent(const grouping *work, int64_t from, int64_t to) {
  const uint8_t group = group_of(work->labels, work->label_count,
                                 hb_pixel_load(work->mask.data, work->mask.pixel, from));
  if (group != 0 && !work->present[group]) {
    work->voxels[to] = group;
  }
}

static hb_status group_voxels(grouping *work, const hb_volume *mask, const char *role) {
  hb_context *context = work->body->context;
  const hb_grid *scan = &work->body->blocks.voxels;
  const int64_t count = hb_grid_voxels(scan);
  hb_stage(context, 0, 0.6);
  HB_TRY(hb_volume_check(context, mask, role));
  bool names_negative = false;
  for (int i = 0; i < work->label_count; ++i) {
    names_negative |= work->labels[i] < 0;
  }
  HB_TRY(hb_tidy_labels(context, mask, names_negative ? HB_NEGATIVE_STAYS : HB_NEGATIVE_QUIET,
                        &work->mask));
  HB_TRY(hb_match_grid(context, &work->mask, role, scan, &work->matched));
  const bool finer = is_finer(work);
  hb_stage(context, 0.6, 0.6);
  HB_TRY(finer && work->labels[0] != 0 ? visit_set_voxels(work, label_unlabelled) : HB_OK);
  hb_stage(context, 0.6, 1);
  HB_TRY(hb_parallel(context, count, 256 * RUN, group_runs, work));
  for (int64_t number = 0; number < count && finer; ++number) {
    work->present[work->voxels[number]] = true;
  }
  const bool any_absent =
      finer && memchr(work->present + 1, false, (size_t)work->label_count) != NULL;
  hb_stage(context, 1, 1);
  return any_absent ? visit_set_voxels(work, place_absent) : HB_OK;
}

static hb_status group_in_a_call(grouping *work, const hb_volume *mask, const char *role) {
  return HB_CALL(work->body->context, group_voxels(work, mask, role));
}

hb_status hb_select_voxels(hb_body *body, const hb_volume *mask, const char *role,
                           const int64_t *labels, int label_count, uint8_t **voxels) {
  HB_SCRATCH(body->context, HB_MEMORY_HOST, *voxels, hb_grid_voxels(&body->blocks.voxels));
  grouping work = {.body = body, .labels = labels, .label_count = label_count, .voxels = *voxels};
  return group_in_a_call(&work, mask, role);
}

typedef struct selecting {
  hb_lattice lattice;
  hb_selection groups;
  bool are_voxels;     // the elements, whose groups are then yet to be copied
  bool (*gained)[256]; // by each worker: whether each group has an element
} selecting;

static void select_rows(void *data, int64_t begin, int64_t end, int worker) {
  const selecting work = *(const selecting *)data;
  const int *size = work.lattice.size;
  for (int64_t row = begin; row < end; ++row) {
    const int64_t first =
        hb_lattice_index(&work.lattice, 0, (int)(row % size[1]), (int)(row / size[1]));
    const uint8_t *groups =
        work.are_voxels ? work.groups.voxels + row * size[0] : work.groups.elements + first;
    for (int x = 0; x < size[0]; ++x) {
      if (groups[x] != 0 && hb_is_tissue(work.lattice.elements[first + x])) {
        work.groups.elements[first + x] = groups[x];
        work.gained[worker][groups[x]] = true;
      }
    }
  }
}

// Whether any voxel of a group is tissue, on a coarse lattice.
static bool has_tissue(const hb_body *body, const uint8_t *voxels, uint8_t group) {
  const hb_owners *owners = &body->owners.host;
  const hb_box all = hb_box_of(owners->size);
  HB_EACH_VOXEL(voxel, all) {
    const int64_t number = hb_voxel_index(owners->size, voxel);
    if (voxels[number] == group && owners->codes[number] != HB_NO_TISSUE) {
      int at[3];
      hb_owner_place(owners, voxel, owners->codes[number], at);
      if (hb_is_tissue(body->host_elements[hb_element_at(&body->lattice, at)])) {
        return true;
      }
    }
  }
  return false;
}

static hb_status refuse(const hb_body *body, const char *role, int64_t label, bool is_crowded) {
  if (label == 0) {
    return HB_FAIL(body->context, HB_ERROR_DATA,
                   "%s covers no tissue: it is empty, or lies elsewhere in space", role);
  }
  if (is_crowded) {
    return HB_FAIL(body->context, HB_ERROR_DATA,
                   "label %" PRId64 " shares all its elements with fixed tissue or other labels: "
                   "use an element size below %g mm",
                   label, hb_body_element_size(body));
  }
  return HB_FAIL(body->context, HB_ERROR_DATA,
                 "label %" PRId64 " covers no tissue: %s lacks it, or lies elsewhere in space",
                 label, role);
}

hb_status hb_select_elements(hb_body *body, const hb_volume *mask, const char *role,
                             const int64_t *labels, int label_count, hb_selection *groups) {
  hb_context *context = body->context;
  const int workers = hb_context_threads(context);
  hb_stage(context, 0, 0.4);
  HB_TRY(hb_select_voxels(body, mask, role, labels, label_count, &groups->voxels));
  HB_SCRATCH(context, HB_MEMORY_HOST, groups->elements, body->lattice.count);
  HB_TRY(hb_fill(context, groups->elements, HB_MEMORY_HOST, 0, (size_t)body->lattice.count));
  selecting work = {hb_host_lattice(body), *groups, !hb_is_coarse(&body->blocks), NULL};
  hb_stage(context, 0.4, 0.6);
  if (!work.are_voxels) {
    HB_TRY(hb_group_elements(body, groups->voxels, label_count, labels[0] == 0, groups->elements));
  }
  HB_SCRATCH(context, HB_MEMORY_HOST, work.gained, workers);
  memset(work.gained, 0, (size_t)workers * sizeof *work.gained);
  hb_parallel_quietly(context, body->grid.size[1] * body->grid.size[2], 256, select_rows, &work);
  for (int i = 0; i < label_count; ++i) { // a label that is repeated has its first group
    const uint8_t group = labels[i] == 0 ? 1 : group_of(labels, label_count, (double)labels[i]);
    bool gained = false;
    for (int worker = 0; worker < workers; ++worker) {
      gained |= work.gained[worker][group];
    }
    if (!gained) {
      return refuse(body, role, labels[i],
                    !work.are_voxels && has_tissue(body, groups->voxels, group));
    }
  }
  hb_stage(context, 0.6, 1);
  return HB_OK;
}
