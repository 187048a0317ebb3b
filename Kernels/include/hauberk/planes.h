// Regions that are drawn on planes, as contours or as pictures, made into voxels.
//
// A plane stands for a slab, which reaches halfway to the next slice of the stack that it was drawn
// on. A voxel takes what is drawn at its centre's foot on the plane of its slab. Planes with
// nothing on them are usually left out, so the stack is the scan's if the planes show that, and is
// otherwise found from the gaps between them. All is in host memory, and the work is done on the
// CPU.
#ifndef HAUBERK_PLANES_H
#define HAUBERK_PLANES_H

#include "hauberk/volume.h"

typedef struct hb_region {
  int64_t value; // for its voxels, from 1 to UINT32_MAX. The functions fill in the rest
  int64_t layer; // the first in which no earlier region is in its way
  int64_t voxels;
  bool is_cut;    // it reaches beyond the scan
  bool is_warped; // its contours lie in no parallel planes, so it is left empty
} hb_region;

// The scan that regions belong to.
typedef struct hb_backdrop {
  hb_grid grid;
  const double *slices; // a point of each slice that the grid was made from; or null
  int64_t slice_count;
  bool is_source; // the regions are known to have been drawn on this very scan
} hb_backdrop;

// Each voxel holds `count` values in a row, of the least unsigned type that holds them. Give the
// volume's data back with hb_release().
typedef struct hb_layers {
  hb_volume volume;
  int count;
} hb_layers;

// A closed polygon.
typedef struct hb_contour {
  const double *points; // x, y and z of each
  int64_t point_count;
  int region;       // its place in the list of regions
  double thickness; // of its slab; 0 if that is not stated
} hb_contour;

// A point is inside if an odd number of a region's contours in its plane go round it, in either
// direction. A contour that is given twice counts once. The grid is the scan's. If `scan` is null
// it is a fine one along the contours' own planes; a single plane then needs a thickness.
HB_API hb_status hb_fill_contours(hb_context *context, const hb_contour *contours,
                                  int64_t contour_count, const hb_backdrop *scan,
                                  hb_region *regions, int region_count, hb_layers *layers);

typedef struct hb_placed_picture {
  double position[3]; // of its first pixel's centre
  double thickness;   // 0 if it is not stated
  int64_t first_bit;  // of its pixels, counted from the lowest of the first byte
  int region;         // of a picture of one region
} hb_placed_picture;

// Parallel pictures of one size, in any order.
typedef struct hb_pictures {
  const hb_placed_picture *list;
  int64_t count;
  int64_t size[2];
  double spacing[2];
  double axes[2][3]; // along a row and a column
  double step;       // between slices; 0 if it is not stated
  const void *pixels;
  int bits;                    // 1, 8 or 16
  int least;                   // a pixel of this or more belongs to its picture's region
  const int32_t *value_region; // or else, for each of the 2^bits values, its region or -1
} hb_pictures;

// The grid is the scan's if the pixels are some of its voxels, or if they form no grid themselves,
// as on tilted or uneven slices. Otherwise it is the pictures' own. `scan` may be null.
HB_API hb_status hb_stack_pictures(hb_context *context, const hb_pictures *pictures,
                                   const hb_backdrop *scan, hb_region *regions, int region_count,
                                   hb_layers *layers);

#endif
