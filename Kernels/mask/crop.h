// The part of a mask that is not empty, with a margin, at a byte a voxel.
#ifndef HAUBERK_MASK_CROP_H
#define HAUBERK_MASK_CROP_H

#include "hauberk/volume.h"
#include "math/box.h"

#include <limits.h>

typedef struct hb_crop {
  hb_box box;  // in the mask's voxels; it may reach beyond them, where nothing is inside
  hb_box grid; // all of the mask's voxels
  int64_t size[3];
  int64_t stride[3];
  int64_t voxels;
  uint8_t *inside; // 1 or 0; null when the mask is empty
} hb_crop;

// An empty box that the next two can grow.
#define HB_NO_BOX {{INT_MAX, INT_MAX, INT_MAX}, {0, 0, 0}}

static inline hb_box hb_box_join(const hb_box *a, const hb_box *b) {
  hb_box either;
  for (int axis = 0; axis < 3; ++axis) {
    either.from[axis] = HB_MIN(a->from[axis], b->from[axis]);
    either.to[axis] = HB_MAX(a->to[axis], b->to[axis]);
  }
  return either;
}

static inline void hb_box_add(hb_box *box, const int voxel[3]) {
  const hb_box one = {{voxel[0], voxel[1], voxel[2]}, {voxel[0] + 1, voxel[1] + 1, voxel[2] + 1}};
  *box = hb_box_join(box, &one);
}

static inline hb_box hb_box_widen(const hb_box *box, const int margin[3]) {
  hb_box wider;
  for (int axis = 0; axis < 3; ++axis) {
    wider.from[axis] = box->from[axis] - margin[axis];
    wider.to[axis] = box->to[axis] + margin[axis];
  }
  return wider;
}

// Fails for a grid whose boxes could overflow.
HB_EXTERN hb_status hb_grid_box(hb_context *context, const hb_grid *grid, hb_box *box);

// The distance between neighbouring voxels along each axis, in mm.
HB_EXTERN void hb_grid_steps(const hb_grid *grid, double steps[3]);

// Copies from a host mask into scratch memory.
HB_EXTERN hb_status hb_crop_mask(hb_context *context, const hb_volume *mask, const int margin[3],
                                 hb_crop *crop);

// Gives 1 to the voxels of a host mask that are 0 there and inside in the crop.
HB_EXTERN void hb_crop_add_to(const hb_context *context, const hb_crop *crop, uint8_t *mask);

#endif
