// Volumes: views of voxels that the caller owns, with their place in physical space.
#ifndef HAUBERK_VOLUME_H
#define HAUBERK_VOLUME_H

#include "hauberk/context.h"

typedef enum hb_pixel {
  HB_UINT8,
  HB_INT8,
  HB_UINT16,
  HB_INT16,
  HB_UINT32,
  HB_INT32,
  HB_UINT64,
  HB_INT64,
  HB_FLOAT32,
  HB_FLOAT64
} hb_pixel;

// The centre of voxel (i, j, k) lies at origin + direction * (spacing * (i, j, k)), as in ITK.
typedef struct hb_grid {
  int64_t size[3];
  double origin[3];
  double spacing[3];
  double direction[9]; // row by row; column a is the direction of axis a
} hb_grid;

// Voxels are contiguous, with x the fastest axis. Functions never write to an input's data.
typedef struct hb_volume {
  void *data;
  hb_memory memory;
  hb_pixel pixel;
  hb_grid grid;
} hb_volume;

// A grid with its origin at zero, unit spacing and no rotation.
HB_API hb_grid hb_grid_make(int64_t size_x, int64_t size_y, int64_t size_z);
HB_API int64_t hb_grid_voxels(const hb_grid *grid);

// Convert between continuous voxel indices and physical points.
HB_API void hb_grid_to_point(const hb_grid *grid, const double index[3], double point[3]);
HB_API void hb_grid_to_index(const hb_grid *grid, const double point[3], double index[3]);

// Fails, naming the fault, on an empty grid, a spacing that is not positive, a value that is not
// finite, or axes that do not span space.
HB_API hb_status hb_grid_check(hb_context *context, const hb_grid *grid);

// Bytes in one pixel; 0 for an unknown type.
HB_API size_t hb_pixel_size(hb_pixel pixel);

// The least and greatest finite values; both NaN when there is none.
HB_API hb_status hb_volume_range(hb_context *context, const hb_volume *volume, double *least,
                                 double *greatest);

#endif
