// Squared distances to the nearest of a crop's inside or outside voxels, up to a limit.
//
// A squared distance is a sum over the axes, so three passes find it exactly (Saito and Toriwaki,
// Pattern Recognition 27, 1994). Each pass tries every step within the limit, which vectorises.
#ifndef HAUBERK_MASK_DISTANCE_H
#define HAUBERK_MASK_DISTANCE_H

#include "mask/crop.h"

// The squared distance at the limit. Anything further is more than this.
#define HB_AT_LIMIT 60000

// The most voxels that a ruler reaches along an axis.
#define HB_RULER_REACH 260

// What a step of `first[axis] + i` voxels from a voxel to the one that it is measured from costs.
typedef struct hb_ruler {
  int first[3];
  int count[3];
  uint16_t costs[3][2 * HB_RULER_REACH + 1];
} hb_ruler;

// Its limit is a ball that is `widths` voxels across. Where that is even, its centre lies half a
// voxel to one side, which `mirrored` turns round, as an erosion needs after a dilation.
HB_EXTERN void hb_ruler_of_ball(const int widths[3], bool mirrored, hb_ruler *ruler);

// Measures mm, up to `limit`, to a box that reaches `inset` voxels each way from a voxel's centre.
HB_EXTERN void hb_ruler_of_mm(const double steps[3], double limit, double inset, hb_ruler *ruler);

// Measures from the voxels of `marks`, laid out as the crop, that are non-zero or, without
// `to_marked`, zero.
HB_EXTERN hb_status hb_measure_distances(hb_context *context, const hb_crop *crop,
                                         const uint8_t *marks, bool to_marked,
                                         const hb_ruler *ruler, uint16_t *distances);

// Marks the voxels whose distance is within the limit.
HB_EXTERN void hb_mark_near(const hb_crop *crop, const uint16_t *distances, uint8_t *marks);

#endif
