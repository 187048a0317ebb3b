#include "mask/crop.h"

#include <string.h>

#define ROWS_IN_TURN 256

typedef struct crop_pass {
  hb_crop crop;
  uint8_t *mask;
  hb_box *bounds; // of each slice
} crop_pass;

static void bound_slices(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const crop_pass *pass = data;
  const int *size = pass->crop.grid.to;
  for (int z = (int)begin; z < end; ++z) {
    hb_box bounds = HB_NO_BOX;
    for (int y = 0; y < size[1]; ++y) {
      int voxel[3] = {0, y, z};
      const uint8_t *row = pass->mask + hb_voxel_index(size, voxel);
      uint8_t any = 0;
      for (int x = 0; x < size[0]; ++x) {
        any |= row[x];
      }
      if (any != 0) {
        for (; row[voxel[0]] == 0; ++voxel[0]) {
        }
        hb_box_add(&bounds, voxel);
        for (voxel[0] = size[0] - 1; row[voxel[0]] == 0; --voxel[0]) {
        }
        hb_box_add(&bounds, voxel);
      }
    }
    pass->bounds[z] = bounds;
  }
}

static void copy_rows(const crop_pass *pass, int64_t begin, int64_t end, bool back) {
  const hb_crop *crop = &pass->crop;
  const hb_box both = hb_box_overlap(&crop->box, &crop->grid);
  const int width = hb_box_size(&both, 0);
  for (int64_t row = begin; row < end; ++row) {
    int voxel[3];
    hb_box_voxel(&both, row * width, voxel);
    uint8_t *whole = pass->mask + hb_box_index(&crop->grid, voxel);
    uint8_t *part = crop->inside + hb_box_index(&crop->box, voxel);
    for (int x = 0; back && x < width; ++x) {
      whole[x] = whole[x] != 0 ? whole[x] : part[x] != 0;
    }
    for (int x = 0; !back && x < width; ++x) {
      part[x] = whole[x] != 0;
    }
  }
}

static void copy_in(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  copy_rows(data, begin, end, false);
}

static void copy_back(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  copy_rows(data, begin, end, true);
}

static void copy_shared_rows(const hb_context *context, crop_pass *pass, hb_task task) {
  const hb_box both = hb_box_overlap(&pass->crop.box, &pass->crop.grid);
  hb_parallel_quietly(context, hb_box_rows(&both), ROWS_IN_TURN, task, pass);
}

hb_status hb_crop_mask(hb_context *context, const hb_volume *mask, const int margin[3],
                       hb_crop *crop) {
  *crop = (hb_crop){.box = HB_NO_BOX};
  HB_TRY(hb_grid_box(context, &mask->grid, &crop->grid));
  crop_pass pass = {*crop, mask->data, NULL};
  const int slices = crop->grid.to[2];
  HB_SCRATCH(context, HB_MEMORY_HOST, pass.bounds, slices);
  hb_parallel_quietly(context, slices, 1, bound_slices, &pass);
  for (int z = 0; z < slices; ++z) {
    crop->box = hb_box_join(&crop->box, &pass.bounds[z]);
  }
  if (hb_box_is_empty(&crop->box)) {
    return HB_OK;
  }
  crop->box = hb_box_widen(&crop->box, margin);
  crop->voxels = 1;
  for (int axis = 0; axis < 3; ++axis) {
    crop->size[axis] = hb_box_size(&crop->box, axis);
    crop->stride[axis] = crop->voxels;
    crop->voxels *= crop->size[axis];
  }
  HB_SCRATCH(context, HB_MEMORY_HOST, crop->inside, crop->voxels);
  memset(crop->inside, 0, (size_t)crop->voxels);
  pass.crop = *crop;
  copy_shared_rows(context, &pass, copy_in);
  return HB_OK;
}

void hb_crop_add_to(const hb_context *context, const hb_crop *crop, uint8_t *mask) {
  crop_pass pass = {.crop = *crop};
  pass.mask = mask;
  copy_shared_rows(context, &pass, copy_back);
}

hb_status hb_grid_box(hb_context *context, const hb_grid *grid, hb_box *box) {
  for (int axis = 0; axis < 3; ++axis) {
    if (grid->size[axis] > INT_MAX / 2) {
      return HB_FAIL(context, HB_ERROR_DATA, "the volume is over %d voxels long", INT_MAX / 2);
    }
    box->from[axis] = 0;
    box->to[axis] = (int)grid->size[axis];
  }
  return HB_OK;
}
