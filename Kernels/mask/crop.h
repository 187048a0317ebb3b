// The part of a mask that is not empty, with a margin, at a byte a voxel.
#ifndef HAUBERK_MASK_CROP_H
#define HAUBERK_MASK_CROP_H

#include "hauberk/volume.h"
#include "math/box.h"

typedef struct hb_crop {
  hb_box box;  // in the mask's voxels; it may reach beyond them, where nothing is inside
  hb_box grid; // all of the mask's voxels
  int64_t size[3];
  int64_t stride[3];
  int64_t voxels;
  uint8_t *inside; // 1 or 0; null when the mask is empty
} hb_crop;

// Fails for a grid whose boxes could overflow.
HB_EXTERN hb_status hb_grid_box(hb_context *context, const hb_grid *grid, hb_box *box);

// Copies from a host mask into scratch memory.
HB_EXTERN hb_status hb_crop_mask(hb_context *context, const hb_volume *mask, const int margin[3],
                                 hb_crop *crop);

// Gives 1 to the voxels of a host mask that are 0 there and inside in the crop.
HB_EXTERN void hb_crop_add_to(const hb_context *context, const hb_crop *crop, uint8_t *mask);

#endif
