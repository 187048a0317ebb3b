// Joins masks into the layers of one segmentation. Each is kept as the bytes of its bounding box,
// so a hundred organs take about as much memory as one volume.
#include "hauberk/labels.h"
#include "hauberk/memory.h"
#include "mask/label_values.h"
#include "mask/match.h"
#include "math/box.h"
#include "math/geometry.h"
#include "planes/layers.h"

#include <math.h>

// A voxel's centre is this far inside its own box, so that rounding adds no voxels to a grid.
#define MARGIN 0.01

typedef struct member {
  hb_grid grid;   // of the whole mask
  hb_volume crop; // with no data if the mask is empty
} member;

struct hb_mask_set {
  hb_context *context;
  int capacity;
  int count;
  member members[];
};

static hb_grid part_of(const hb_grid *grid, const hb_box *box) {
  hb_grid part = *grid;
  hb_grid_to_point(grid, (double[]){box->from[0], box->from[1], box->from[2]}, part.origin);
  for (int axis = 0; axis < 3; ++axis) {
    part.size[axis] = hb_box_size(box, axis);
  }
  return part;
}

// Gives the next run of voxels that are inside, from `*x` on in the row that starts at `first`.
static int64_t next_run(const hb_volume *mask, int64_t first, int64_t *x) {
  for (const int64_t width = mask->grid.size[0]; *x < width;) {
    const int64_t length = hb_run_length(mask, first + *x, width - *x);
    if (hb_pixel_load(mask->data, mask->pixel, first + *x) >= 0.5) {
      return length;
    }
    *x += length;
  }
  return 0;
}

static hb_box bounds_of(const hb_volume *mask) {
  const int64_t *size = mask->grid.size;
  hb_box box = {{INT32_MAX, INT32_MAX, INT32_MAX}, {0, 0, 0}};
  for (int64_t row = 0; row < size[1] * size[2]; ++row) {
    for (int64_t x = 0, length; (length = next_run(mask, row * size[0], &x)) > 0; x += length) {
      const int64_t at[3] = {x, row % size[1], row / size[1]};
      for (int axis = 0; axis < 3; ++axis) {
        box.from[axis] = (int)HB_MIN(box.from[axis], at[axis]);
        box.to[axis] = (int)HB_MAX(box.to[axis], at[axis] + (axis == 0 ? length : 1));
      }
    }
  }
  return box;
}

static hb_status add(hb_mask_set *set, const hb_volume *mask) {
  hb_context *context = set->context;
  HB_TRY(hb_check_on_host(context, mask, "the mask"));
  if (set->count == set->capacity) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the set is full");
  }
  member added = {.grid = mask->grid};
  const hb_box box = bounds_of(mask);
  if (!hb_box_is_empty(&box)) {
    const hb_grid grid = part_of(&mask->grid, &box);
    HB_TRY(hb_volume_scratch(context, &grid, HB_UINT8, HB_MEMORY_HOST, &added.crop));
    memset(added.crop.data, 0, hb_volume_bytes(&added.crop));
    for (int64_t row = 0; row < hb_box_rows(&box); ++row) {
      const int64_t first =
          mask->grid.size[0] * (box.from[1] + row % grid.size[1] +
                                mask->grid.size[1] * (box.from[2] + row / grid.size[1]));
      for (int64_t x = box.from[0], length; (length = next_run(mask, first, &x)) > 0; x += length) {
        hb_set_run(&added.crop, row * grid.size[0] + x - box.from[0], length, 1);
      }
    }
    hb_keep(context, added.crop.data);
  }
  set->members[set->count++] = added;
  return HB_OK;
}

// Widens `box` to the voxels of `lattice` whose centres may lie in `grid`.
static hb_status cover(hb_context *context, const hb_grid *lattice, const hb_grid *grid,
                       hb_box *box) {
  const hb_affine to_lattice = hb_affine_between(grid, lattice);
  for (int corner = 0; corner < 8; ++corner) {
    double index[3];
    double at[3];
    for (int axis = 0; axis < 3; ++axis) {
      index[axis] = (double)((corner >> axis & 1) * grid->size[axis]) - 0.5;
    }
    hb_affine_point(&to_lattice, index, at);
    for (int axis = 0; axis < 3; ++axis) {
      if (!(fabs(at[axis]) < 1 << 20)) {
        return HB_FAIL(context, HB_ERROR_DATA, "the masks lie too far apart for one grid");
      }
      box->from[axis] = HB_MIN(box->from[axis], (int)ceil(at[axis] - MARGIN));
      box->to[axis] = HB_MAX(box->to[axis], (int)floor(at[axis] + MARGIN) + 1);
    }
  }
  return HB_OK;
}

static const hb_box no_box = {{INT32_MAX, INT32_MAX, INT32_MAX}, {INT32_MIN, INT32_MIN, INT32_MIN}};

static hb_status choose_grid(const hb_mask_set *set, hb_grid *grid) {
  const hb_grid *finest = &set->members[0].grid;
  for (int number = 1; number < set->count; ++number) {
    const hb_grid *other = &set->members[number].grid;
    finest = hb_voxel_ml(other) < 0.999 * hb_voxel_ml(finest) ? other : finest;
  }
  hb_box box = no_box;
  for (int number = 0; number < set->count; ++number) {
    HB_TRY(cover(set->context, finest, &set->members[number].grid, &box));
  }
  *grid = part_of(finest, &box);
  const double size[3] = {hb_box_size(&box, 0), hb_box_size(&box, 1), hb_box_size(&box, 2)};
  return hb_size_canvas(set->context, size, (double)hb_grid_voxels(finest), grid);
}

static hb_status add_strokes(hb_context *context, const hb_grid *grid, const hb_volume *crop,
                             int region, hb_strokes *strokes) {
  const int size[3] = {(int)grid->size[0], (int)grid->size[1], (int)grid->size[2]};
  const hb_box all = hb_box_of(size);
  hb_box box = no_box;
  HB_TRY(cover(context, grid, &crop->grid, &box));
  box = hb_box_overlap(&box, &all);
  if (hb_box_is_empty(&box)) {
    return HB_OK;
  }
  const hb_grid part = part_of(grid, &box);
  hb_volume matched;
  HB_TRY(hb_match_grid(context, crop, "a mask", &part, &matched));
  for (int64_t row = 0; row < hb_box_rows(&box); ++row) {
    const int first[3] = {box.from[0], box.from[1] + (int)(row % part.size[1]),
                          box.from[2] + (int)(row / part.size[1])};
    for (int64_t x = 0, length; (length = next_run(&matched, row * part.size[0], &x)) > 0;
         x += length) {
      const hb_stroke stroke = {hb_voxel_index(size, first) + x, 1, (int32_t)length, region};
      HB_TRY(hb_add_stroke(context, strokes, stroke));
    }
  }
  hb_release(context, matched.data != crop->data ? matched.data : NULL);
  return HB_OK;
}

static hb_status join(const hb_mask_set *set, hb_region *regions, hb_layers *layers) {
  hb_context *context = set->context;
  if (set->count == 0) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the set has no masks");
  }
  HB_TRY(hb_begin_regions(context, NULL, regions, set->count, layers));
  hb_grid grid;
  HB_TRY(choose_grid(set, &grid));
  hb_strokes strokes = {0};
  for (int number = 0; number < set->count; ++number) {
    const hb_volume *crop = &set->members[number].crop;
    hb_stage(context, (double)number / set->count, (double)(number + 1) / set->count);
    HB_TRY(crop->data != NULL ? add_strokes(context, &grid, crop, number, &strokes) : HB_OK);
  }
  return hb_pack_layers(context, &grid, &strokes, regions, set->count, layers);
}

static hb_status create(hb_context *context, int capacity, hb_mask_set **set) {
  if (set == NULL || capacity < 1 || capacity > HB_MOST_SEGMENTS) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "a set holds 1 to %d masks, and needs a place",
                   HB_MOST_SEGMENTS);
  }
  HB_TRY(hb_scratch(context, HB_MEMORY_HOST, sizeof **set + (size_t)capacity * sizeof(member),
                    (void **)set));
  hb_keep(context, *set);
  **set = (hb_mask_set){.context = context, .capacity = capacity};
  return HB_OK;
}

hb_status hb_mask_set_create(hb_context *context, int capacity, hb_mask_set **set) {
  return HB_CALL(context, create(context, capacity, set));
}

void hb_mask_set_destroy(hb_mask_set *set) {
  if (set != NULL) {
    for (int number = 0; number < set->count; ++number) {
      hb_release(set->context, set->members[number].crop.data);
    }
    hb_release(set->context, set);
  }
}

hb_status hb_mask_set_add(hb_mask_set *set, const hb_volume *mask) {
  return set == NULL ? HB_ERROR_ARGUMENT : HB_CALL(set->context, add(set, mask));
}

hb_status hb_mask_set_join(const hb_mask_set *set, hb_region *regions, hb_layers *layers) {
  return set == NULL ? HB_ERROR_ARGUMENT : HB_CALL(set->context, join(set, regions, layers));
}
