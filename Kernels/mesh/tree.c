#include "mesh/tree.h"

#include "runtime/parallel.h"
#include "runtime/sort.h"

#define BRANCHES 8
#define MOST_LEVELS 11
#define NO_ITEM INT32_MIN

typedef struct box {
  float low[3], high[3];
} box;

typedef struct node {
  float low[3][BRANCHES], high[3][BRANCHES];
} node;

// An item is a point, or the complement of a fixed triangle's number.
struct hb_tree {
  node *levels[MOST_LEVELS]; // from the leaves up
  int level_count;
  bool simd;
  int32_t leaf_count;
  int32_t changes;
  int32_t *items;  // the first of each leaf
  int32_t *leaves; // for each point
  uint16_t *owned; // for each point, as hb_own_triangles() gives them
  int32_t *next;   // for each point: the next item of its leaf
};

static const box no_box = {{HUGE_VALF, HUGE_VALF, HUGE_VALF}, {-HUGE_VALF, -HUGE_VALF, -HUGE_VALF}};

HB_SHARED void widen(box *grown, const float at[3]) {
  for (int axis = 0; axis < 3; ++axis) {
    grown->low[axis] = HB_MIN(grown->low[axis], at[axis]);
    grown->high[axis] = HB_MAX(grown->high[axis], at[axis]);
  }
}

static const int32_t *fixed_corners(const hb_fans *fans, int32_t item) {
  return fans->fixed + 3 * (int64_t)~item;
}

// Also notes which triangles a point owns.
static box box_of(const hb_fans *fans, int32_t item) {
  const int32_t *points = item < 0 ? fixed_corners(fans, item) : fans->fans[item];
  box made = no_box;
  uint32_t corners = 7;
  if (item >= 0) {
    const int valence = fans->bids[item].valence;
    const uint32_t owned = fans->tree->owned[item] = (uint16_t)hb_own_triangles(fans, item);
    corners = (owned | owned << 1 | (owned << 1) >> valence) & ((1U << valence) - 1);
    if (owned != 0) {
      widen(&made, fans->sites[item].at);
    }
  }
  for (; corners != 0; corners &= corners - 1) {
    widen(&made, fans->sites[points[hb_lowest_bit(corners)]].at);
  }
  return made;
}

HB_SHARED void set_branch(node *of, int branch, const box *to) {
  for (int axis = 0; axis < 3; ++axis) {
    of->low[axis][branch] = to->low[axis];
    of->high[axis][branch] = to->high[axis];
  }
}

HB_SHARED uint32_t branches_meeting(const node *of, const box *wanted) {
  uint32_t met = 0;
  HB_AS_VECTORS
  for (int branch = 0; branch < BRANCHES; ++branch) {
    uint32_t meets = 1;
    HB_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      meets &= (of->low[axis][branch] <= wanted->high[axis]) &
               (of->high[axis][branch] >= wanted->low[axis]);
    }
    met |= meets << branch;
  }
  return met;
}

static void grow(const hb_tree *tree, int32_t leaf, const box *by) {
  bool grew = true;
  for (int level = 0; grew && level < tree->level_count; ++level, leaf /= BRANCHES) {
    node *above = &tree->levels[level][leaf / BRANCHES];
    grew = false;
    for (int axis = 0; axis < 3; ++axis) {
      float *low = &above->low[axis][leaf % BRANCHES];
      float *high = &above->high[axis][leaf % BRANCHES];
      grew |= (by->low[axis] < *low) | (by->high[axis] > *high);
      *low = HB_MIN(*low, by->low[axis]);
      *high = HB_MAX(*high, by->high[axis]);
    }
  }
}

// Counts the items, and lists them if there is room.
static int32_t list_items(const hb_fans *fans, int32_t *items) {
  int32_t count = 0;
  for (const hb_zone *zone = fans->zones; zone < fans->zones + fans->zone_count; ++zone) {
    for (int32_t point = zone->first; zone->model->crossed && point < zone->end; ++point) {
      if (items != NULL) {
        items[count] = point;
      }
      count += hb_is_free(fans, point);
    }
    for (int32_t i = 0; zone->model->crossed && i < zone->fixed_count; ++i, ++count) {
      if (items != NULL) {
        items[count] = ~(zone->first_fixed + i);
      }
    }
  }
  return count;
}

static void fill_leaves(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const hb_fans *fans = data;
  const hb_tree *tree = fans->tree;
  for (int64_t leaf = begin; leaf < end; ++leaf) {
    const int32_t item = leaf < tree->leaf_count ? tree->items[leaf] : NO_ITEM;
    const box made = item != NO_ITEM ? box_of(fans, item) : no_box;
    set_branch(&tree->levels[0][leaf / BRANCHES], (int)(leaf % BRANCHES), &made);
    if (item >= 0) {
      tree->leaves[item] = (int32_t)leaf;
      tree->next[item] = NO_ITEM;
    }
  }
}

static hb_status sort_items(hb_context *context, const hb_fans *fans) {
  const hb_tree *tree = fans->tree;
  const hb_bins cube = hb_lay_bins(fans->mesh.points, fans->mesh.point_count);
  hb_pairs pairs;
  HB_SCRATCH(context, HB_MEMORY_HOST, pairs.keys, tree->leaf_count);
  HB_SCRATCH(context, HB_MEMORY_HOST, pairs.values, tree->leaf_count + 1);
  (void)list_items(fans, pairs.values);
  for (int32_t i = 0; i < tree->leaf_count; ++i) {
    const int32_t item = pairs.values[i];
    pairs.keys[i] = hb_bin_of(&cube, fans->sites[item < 0 ? *fixed_corners(fans, item) : item].at);
  }
  HB_TRY(hb_sort_pairs(context, HB_MEMORY_HOST, &pairs, tree->leaf_count, (1U << 30) - 1));
  memcpy(tree->items, pairs.values, (size_t)tree->leaf_count * sizeof *tree->items);
  return HB_OK;
}

hb_status hb_renew_tree(hb_context *context, hb_fans *fans) {
  const hb_memory host = HB_MEMORY_HOST;
  if (fans->tree == NULL) {
    HB_SCRATCH(context, host, fans->tree, 1);
    HB_SCRATCH(context, host, fans->tree->leaves, fans->zones[fans->zone_count - 1].end);
    HB_SCRATCH(context, host, fans->tree->owned, fans->zones[fans->zone_count - 1].end);
    HB_SCRATCH(context, host, fans->tree->next, fans->zones[fans->zone_count - 1].end);
  } else if (fans->tree->changes > fans->tree->leaf_count / 4) {
    hb_release(context, fans->tree->items);
    hb_release(context, fans->tree->levels[0]);
  } else {
    return HB_OK;
  }
  hb_tree *tree = fans->tree;
  tree->simd = hb_has_simd(context);
  tree->changes = 0;
  tree->leaf_count = list_items(fans, NULL);
  HB_SCRATCH(context, host, tree->items, tree->leaf_count);
  HB_TRY(HB_CALL(context, sort_items(context, fans)));
  HB_SCRATCH(context, host, tree->levels[0], tree->leaf_count / (BRANCHES - 1) + MOST_LEVELS);
  int64_t nodes = hb_divide_up(HB_MAX(tree->leaf_count, 1), BRANCHES);
  hb_parallel_quietly(context, nodes * BRANCHES, 4096, fill_leaves, fans);
  for (tree->level_count = 1; nodes > 1; nodes = hb_divide_up(nodes, BRANCHES)) {
    node *below = tree->levels[tree->level_count - 1];
    node *level = tree->levels[tree->level_count++] = below + nodes;
    for (int64_t child = 0; child < hb_divide_up(nodes, BRANCHES) * BRANCHES; ++child) {
      box made = no_box;
      for (int i = 0; child < nodes && i < 3 * BRANCHES; ++i) {
        made.low[i % 3] = HB_MIN(made.low[i % 3], below[child].low[i % 3][i / 3]);
        made.high[i % 3] = HB_MAX(made.high[i % 3], below[child].high[i % 3][i / 3]);
      }
      set_branch(&level[child / BRANCHES], (int)(child % BRANCHES), &made);
    }
  }
  return HB_OK;
}

void hb_tree_follow(const hb_fans *fans, int32_t point, int32_t host) {
  hb_tree *tree = fans->tree;
  if (host != point) {
    tree->leaves[point] = tree->leaves[host];
    tree->next[point] = tree->next[host];
    tree->next[host] = point;
  }
  ++tree->changes;
  for (int i = -1; i < fans->bids[point].valence; ++i) {
    const int32_t changed = i < 0 ? point : fans->fans[point][i];
    if (hb_is_free(fans, changed)) {
      const box owned = box_of(fans, changed);
      grow(tree, tree->leaves[changed], &owned);
    }
  }
}

typedef struct query {
  const hb_fans *fans;
  const hb_patch *patch;
  bool proposal;
  int32_t replaced[2]; // leaders
  box whole;
  float unit;
  hb_fences fences[HB_PATCH_ROOM / HB_PATCH_LANES];
} query;

HB_SHARED bool face_meets(const hb_face *face, const box *wanted) {
  bool meets = true;
  HB_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const float a = face->at[0][axis], b = face->at[1][axis], c = face->at[2][axis];
    meets &= hb_least_of(a, b, c) <= wanted->high[axis];
    meets &= hb_most_of(a, b, c) >= wanted->low[axis];
  }
  return meets;
}

// Against the first `count` faces of the patch.
HB_SHARED int32_t search_faces(const query *asked, const hb_face *face, int count) {
  const hb_site *sites = asked->fans->sites;
  uint64_t met = 0;
  for (int first = 0; first < count; first += HB_PATCH_LANES) {
    const hb_fences *fences = &asked->fences[first / HB_PATCH_LANES];
    met |= (uint64_t)hb_unfenced(fences, asked->patch->faces, asked->unit, face) << first;
  }
  for (met &= ((uint64_t)1 << count) - 1; met != 0; met &= met - 1) {
    const hb_face *other = &asked->patch->faces[hb_lowest_bit(met)];
    if (hb_faces_clash(other, face)) {
      int32_t latest = other->points[0];
      for (int i = 1; i < 6; ++i) {
        const int32_t point = (i < 3 ? other : face)->points[i % 3];
        latest = sites[point].age > sites[latest].age ? point : latest;
      }
      if (asked->proposal || sites[latest].age > 0) {
        return latest;
      }
    }
  }
  return -1;
}

HB_SHARED int32_t search_item(const query *asked, int32_t item) {
  const hb_fans *fans = asked->fans;
  const int32_t *rim = item < 0 ? fixed_corners(fans, item) + 1 : fans->fans[item];
  const int32_t point = item < 0 ? rim[-1] : item;
  if (fans->groups != NULL && fans->groups[fans->sources[point]] !=
                                  fans->groups[fans->sources[asked->patch->replaced[0]]]) {
    return -1;
  }
  int32_t found = -1;
  for (uint32_t left = item < 0                  ? 1
                       : hb_is_free(fans, point) ? fans->tree->owned[point]
                                                 : 0;
       left != 0 && found < 0; left &= left - 1) {
    const int at = hb_lowest_bit(left);
    const int after = item >= 0 && at + 1 == fans->bids[point].valence ? 0 : at + 1;
    const hb_face face = hb_fan_face(fans, point, rim[at], rim[after]);
    bool replaced = false;
    HB_UNROLL
    for (int i = 0; i < 6; ++i) {
      replaced |= face.points[i / 2] == asked->replaced[i % 2];
    }
    found = replaced || !face_meets(&face, &asked->whole)
                ? -1
                : search_faces(asked, &face, asked->patch->count);
  }
  return found;
}

HB_SHARED int32_t find_clash(const hb_fans *fans, const hb_patch *patch, bool proposal) {
  const hb_tree *tree = fans->tree;
  query asked = {.fans = fans, .patch = patch, .proposal = proposal, .whole = no_box};
  asked.replaced[0] = hb_leader_of(fans, patch->replaced[0]);
  asked.replaced[1] = hb_leader_of(fans, patch->replaced[1]);
  for (int i = 0; i < 3 * patch->count; ++i) {
    widen(&asked.whole, patch->faces[i / 3].at[i % 3]);
  }
  float sides[3];
  hb_minus(asked.whole.high, asked.whole.low, sides);
  asked.unit = 1 / (hb_longest(sides) + 1e-30F);
  int32_t found = -1;
  for (int i = 0; i < patch->count && found < 0; ++i) {
    hb_set_fences(&asked.fences[i / HB_PATCH_LANES], i % HB_PATCH_LANES, &patch->faces[i],
                  asked.unit);
    found = search_faces(&asked, &patch->faces[i], i);
  }
  uint32_t left[MOST_LEVELS]; // the branches still to take, on the way to the present node
  int level = tree->level_count - 1;
  int32_t at = 0;
  left[level] = branches_meeting(tree->levels[level], &asked.whole);
  while (found < 0 && level < tree->level_count) {
    if (left[level] == 0) {
      ++level;
      at /= BRANCHES;
      continue;
    }
    const int32_t child = at * BRANCHES + hb_lowest_bit(left[level]);
    left[level] &= left[level] - 1;
    if (level > 0) {
      at = child;
      --level;
      left[level] = branches_meeting(&tree->levels[level][at], &asked.whole);
      continue;
    }
    for (int32_t item = tree->items[child]; item != NO_ITEM && found < 0;
         item = item < 0 ? NO_ITEM : tree->next[item]) {
      found = search_item(&asked, item);
    }
  }
  return found;
}

HB_TARGET_SIMD static int32_t find_clash_simd(const hb_fans *fans, const hb_patch *patch,
                                              bool proposal) {
  return find_clash(fans, patch, proposal);
}

int32_t hb_find_clash(const hb_fans *fans, const hb_patch *patch, bool proposal) {
  return fans->tree->simd ? find_clash_simd(fans, patch, proposal)
                          : find_clash(fans, patch, proposal);
}
