// Shares the elements of a coarse lattice among labels, so that each label moves whole.
//
// A label first takes every movable element that has any of its voxels, which keeps its thin parts
// and keeps it connected. Then it hands back those that are mostly another's, as long as it stays
// connected without them and has an element of its own beside them to own their voxels. A fixed
// element goes by its fixed voxels alone, or a rib would anchor the organ beside it.
#include "runtime/word.h"
#include "tissue/coarse.h"
#include "tissue/window.h"

#include <string.h>

typedef struct grouping {
  hb_lattice lattice;
  hb_owners owners;
  hb_box box;
  const uint8_t *voxels;
  bool touches;
  bool contested;  // the second round, in which labels that meet in an element settle who has it
  uint8_t *mostly; // for each element: the commonest group of its voxels
  uint8_t *groups;
} grouping;

typedef struct ballots {
  int64_t counts[256];
  uint8_t named[256]; // the groups whose counts are not 0
  int named_count;
} ballots;

static void cast(const grouping *work, const int voxel[3], unsigned needed, ballots *box) {
  const int64_t number = hb_voxel_index(work->owners.size, voxel);
  const uint8_t group = work->voxels[number];
  if ((work->owners.codes[number] & needed) == needed && box->counts[group]++ == 0) {
    box->named[box->named_count++] = group;
  }
}

static void collect(const grouping *work, const int at[3], unsigned needed, ballots *box) {
  const hb_owners *owners = &work->owners;
  while (box->named_count > 0) {
    box->counts[box->named[--box->named_count]] = 0;
  }
  const hb_box block = hb_block_at(owners, at);
  HB_EACH_VOXEL(voxel, block) {
    if ((*hb_code_of(owners, voxel) & HB_OWNER_BITS) == HB_AT_HOME) {
      cast(work, voxel, needed, box);
    }
  }
  const int64_t index = hb_element_at(&work->lattice, at);
  for (const hb_stray *stray = hb_first_stray(owners, index);
       stray < owners->strays + owners->stray_count && stray->owner == index; ++stray) {
    cast(work, stray->voxel, needed, box);
  }
}

// Those around an element for which `values` has one value.
static uint32_t around(const hb_lattice *lattice, const int at[3], const uint8_t *values,
                       uint8_t value) {
  uint32_t found = 0;
  for (int bit = 0; bit < 27; ++bit) {
    if (bit != HB_WINDOW_CENTRE && hb_is_tissue(hb_window_element(lattice, at, bit))) {
      const int64_t index = hb_window_index(lattice, hb_element_at(lattice, at), bit);
      found |= (uint32_t)(values[index] == value) << bit;
    }
  }
  return found;
}

// The commonest label, the lowest of equals; but in a contest first one that has nowhere else to
// go.
static uint8_t best_label(const grouping *work, const int at[3], const ballots *box) {
  uint8_t best = 0;
  int64_t most = 0;
  for (int i = 0; i < box->named_count; ++i) {
    const uint8_t group = box->named[i];
    const bool needy = work->contested && group != 0 && box->named_count > 1 &&
                       around(&work->lattice, at, work->mostly, group) == 0;
    const int64_t claim = box->counts[group] + (needy ? INT64_MAX / 2 : 0);
    if (group != 0 && (claim > most || (claim == most && group < best))) {
      best = group;
      most = claim;
    }
  }
  return best;
}

static void vote_rows(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const grouping *work = data;
  const hb_lattice *lattice = &work->lattice;
  ballots box = {{0}, {0}, 0};
  for (int64_t row = begin; row < end; ++row) {
    int at[3];
    hb_box_voxel(&work->box, row * hb_box_size(&work->box, 0), at);
    for (int64_t index = hb_element_at(lattice, at); at[0] < work->box.to[0]; ++at[0], ++index) {
      const bool by_fixed = (lattice->elements[index] & HB_FIXED) != 0 && !work->touches;
      if (!hb_is_tissue(lattice->elements[index]) ||
          (work->contested && (by_fixed || work->groups[index] == 0))) {
        continue;
      }
      collect(work, at, by_fixed ? HB_FIXED_VOXEL : 0, &box);
      const uint8_t label = best_label(work, at, &box);
      if (!work->contested) {
        work->mostly[index] = box.counts[label] >= box.counts[0] ? label : 0;
      }
      work->groups[index] = by_fixed ? work->mostly[index] : label;
    }
  }
}

static bool can_hand_back(const grouping *work, const int at[3]) {
  const hb_lattice *lattice = &work->lattice;
  const int64_t index = hb_element_at(lattice, at);
  const uint32_t fellows = around(lattice, at, work->groups, work->groups[index]);
  const uint32_t homes = fellows & around(lattice, at, work->mostly, work->groups[index]);
  hb_window window = hb_window_at(lattice, at);
  uint32_t linked = 0; // to the centre
  for (int axis = 0; axis < 3; ++axis) {
    const int stride = hb_window_stride(axis);
    linked |= (window.links[axis] & 1U << HB_WINDOW_CENTRE) << stride |
              (window.links[axis] & 1U << (HB_WINDOW_CENTRE - stride));
    window.links[axis] &= fellows & fellows >> stride;
  }
  if ((linked & around(lattice, at, work->groups, work->mostly[index])) == 0) {
    return false;
  }
  linked &= fellows;
  const uint32_t joined = linked != 0 ? hb_window_group(&window, hb_lowest_bit(linked)) : fellows;
  return (linked & ~joined) == 0 && (joined & homes) != 0;
}

// In one order, since each depends on those before.
static bool hand_back(const grouping *work) {
  bool any = false;
  HB_EACH_VOXEL(at, work->box) {
    const int64_t index = hb_element_at(&work->lattice, at);
    if (work->groups[index] != work->mostly[index] && can_hand_back(work, at)) {
      work->groups[index] = work->mostly[index];
      any = true;
    }
  }
  return any;
}

hb_status hb_group_elements(hb_body *body, const hb_selection *groups, int count, bool touches) {
  hb_context *context = body->context;
  const int64_t rows = hb_box_rows(&groups->box);
  grouping work = {
      hb_host_lattice(body), body->owners.host, groups->box, groups->voxels, touches, false, NULL,
      groups->elements};
  HB_SCRATCH(context, HB_MEMORY_HOST, work.mostly, body->lattice.count);
  memset(work.mostly + groups->first, 0, (size_t)(groups->end - groups->first));
  HB_TRY(hb_parallel(context, rows, 16, vote_rows, &work));
  if (count > 1) {
    work.contested = true;
    hb_parallel_quietly(context, rows, 16, vote_rows, &work);
  }
  while (!touches && hand_back(&work)) {
    HB_TRY(hb_progress(context, 1));
  }
  return HB_OK;
}

typedef struct regrouping {
  hb_adoption adoption;
  const hb_owners *before;
  const uint8_t *groups; // of the elements
  hb_box box;
} regrouping;

static int64_t former_owner(const regrouping *work, const int voxel[3]) {
  int at[3];
  hb_owner_place(work->before, voxel, *hb_code_of(work->before, voxel), at);
  return hb_element_at(&work->adoption.lattice, at);
}

// Orphans the voxels whose owners are of another group.
static void orphan_rows(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const regrouping *work = data;
  const hb_lattice *lattice = &work->adoption.lattice;
  const hb_owners *owners = &work->adoption.owners;
  for (int64_t row = begin; row < end; ++row) {
    int at[3];
    hb_box_voxel(&work->box, row * hb_box_size(&work->box, 0), at);
    for (int64_t index = hb_element_at(lattice, at); at[0] < work->box.to[0]; ++at[0], ++index) {
      if (lattice->elements[index] == HB_EMPTY && owners->fillings[index] == HB_PLAIN) {
        continue;
      }
      const hb_box block = hb_block_at(owners, at);
      HB_EACH_VOXEL(voxel, block) {
        const int64_t number = hb_voxel_index(owners->size, voxel);
        const unsigned code = owners->codes[number] & HB_OWNER_BITS;
        if (code == HB_NO_TISSUE) {
          continue;
        }
        const int64_t owner = code == HB_AT_HOME ? index : former_owner(work, voxel);
        if (work->groups[owner] != work->adoption.groups[number] &&
            hb_is_tissue(lattice->elements[owner])) {
          hb_set_owner(owners->codes + number, HB_ORPHAN);
          owners->fillings[index] = HB_MIXED;
        }
      }
    }
  }
}

// For an orphan that touches no voxel of its group whose owner it can take.
static unsigned nearest_of_group(const regrouping *work, const int voxel[3], uint8_t group) {
  const hb_lattice *lattice = &work->adoption.lattice;
  hb_box near;
  for (int axis = 0; axis < 3; ++axis) {
    const int block = voxel[axis] / work->before->side[axis];
    near.from[axis] = HB_MAX(block - HB_OWNER_REACH, 0);
    near.to[axis] = HB_MIN(block + HB_OWNER_REACH + 1, lattice->size[axis]);
  }
  hb_offer best = {HB_ORPHAN, 0};
  HB_EACH_VOXEL(at, near) {
    const int64_t index = hb_element_at(lattice, at);
    if (work->groups[index] == group && hb_is_tissue(lattice->elements[index])) {
      hb_make_offer(&work->adoption, voxel, at, &best);
    }
  }
  return best.owner;
}

static hb_status copy_of(hb_context *context, uint8_t **bytes, int64_t count) {
  const uint8_t *original = *bytes;
  HB_SCRATCH(context, HB_MEMORY_HOST, *bytes, count);
  return hb_copy(context, *bytes, HB_MEMORY_HOST, original, HB_MEMORY_HOST, (size_t)count);
}

hb_status hb_own_by_group(hb_body *body, const hb_selection *groups, hb_ownership *made,
                          int64_t *unparted) {
  hb_context *context = body->context;
  regrouping work = {
      {context, hb_host_lattice(body), body->owners.host, groups->voxels, false, NULL, 0},
      &body->owners.host,
      groups->elements,
      groups->box};
  hb_owners *owners = &work.adoption.owners;
  HB_TRY(copy_of(context, &owners->codes, hb_grid_voxels(&body->blocks.voxels)));
  HB_TRY(copy_of(context, &owners->fillings, body->lattice.count));
  HB_TRY(hb_parallel(context, hb_box_rows(&work.box), 16, orphan_rows, &work));
  HB_TRY(hb_list_loose(&work.adoption));
  HB_TRY(hb_adopt(&work.adoption));
  *unparted = 0;
  for (int64_t i = 0; i < work.adoption.loose_count; ++i) {
    const int *voxel = work.adoption.loose[i].voxel;
    const int64_t number = hb_voxel_index(owners->size, voxel);
    if ((owners->codes[number] & HB_OWNER_BITS) == HB_ORPHAN) {
      const unsigned owner = nearest_of_group(&work, voxel, groups->voxels[number]);
      hb_set_owner(owners->codes + number, owner != HB_ORPHAN ? owner : work.before->codes[number]);
      *unparted += owner == HB_ORPHAN && groups->voxels[number] != 0 &&
                   (owners->codes[number] & HB_FIXED_VOXEL) == 0;
    }
  }
  hb_release(context, work.adoption.loose);
  made->host = *owners;
  return hb_finish_owners(body, made);
}
