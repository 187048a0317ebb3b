#include "tissue/select.h"

#include "tissue/coarse.h"

#include <inttypes.h>
#include <string.h>

typedef struct selecting {
  hb_lattice lattice;
  hb_selection groups;
  bool are_voxels;     // the elements, whose groups are then yet to be copied
  bool (*gained)[256]; // by each worker: whether each group has an element
} selecting;

static void select_rows(void *data, int64_t begin, int64_t end, int worker) {
  const selecting work = *(const selecting *)data;
  const int width = hb_box_size(&work.groups.box, 0);
  for (int64_t row = begin; row < end; ++row) {
    int at[3];
    hb_box_voxel(&work.groups.box, row * width, at);
    const int64_t first = hb_element_at(&work.lattice, at);
    const uint8_t *groups = work.are_voxels
                                ? work.groups.voxels + hb_voxel_index(work.lattice.size, at)
                                : work.groups.elements + first;
    for (int x = 0; x < width; ++x) {
      if (groups[x] != 0 && hb_is_tissue(work.lattice.elements[first + x])) {
        work.groups.elements[first + x] = groups[x];
        work.gained[worker][groups[x]] = true;
      }
    }
  }
}

// Whether any voxel of a group is tissue, on a coarse lattice.
static bool has_tissue(const hb_body *body, const hb_selection *groups, uint8_t group) {
  const hb_owners *owners = &body->owners.host;
  const int last[3] = {groups->box.to[0] - 1, groups->box.to[1] - 1, groups->box.to[2] - 1};
  const hb_box ends[2] = {hb_block_at(owners, groups->box.from), hb_block_at(owners, last)};
  const hb_box all = hb_box_join(&ends[0], &ends[1]);
  HB_EACH_VOXEL(voxel, all) {
    const int64_t number = hb_voxel_index(owners->size, voxel);
    if (groups->voxels[number] == group && owners->codes[number] != HB_NO_TISSUE) {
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
  HB_TRY(hb_start_selection(body, mask, role, labels, label_count, groups));
  HB_SCRATCH(context, HB_MEMORY_HOST, groups->elements, body->lattice.count);
  HB_TRY(hb_fill(context, groups->elements + groups->first, HB_MEMORY_HOST, 0,
                 (size_t)(groups->end - groups->first)));
  selecting work = {hb_host_lattice(body), *groups, !hb_is_coarse(&body->blocks), NULL};
  hb_stage(context, 0.4, 0.6);
  if (!work.are_voxels) {
    HB_TRY(hb_group_elements(body, groups, label_count, labels[0] == 0));
  }
  HB_SCRATCH(context, HB_MEMORY_HOST, work.gained, workers);
  memset(work.gained, 0, (size_t)workers * sizeof *work.gained);
  hb_parallel_quietly(context, hb_box_rows(&groups->box), 256, select_rows, &work);
  for (int i = 0; i < label_count; ++i) { // a label that is repeated has its first group
    const uint8_t group = labels[i] == 0 ? 1 : hb_group_of(labels, label_count, (double)labels[i]);
    bool gained = false;
    for (int worker = 0; worker < workers; ++worker) {
      gained |= work.gained[worker][group];
    }
    if (!gained) {
      return refuse(body, role, labels[i], !work.are_voxels && has_tissue(body, groups, group));
    }
  }
  hb_stage(context, 0.6, 1);
  return HB_OK;
}
