// Fills the contours of one slab on a grid that may lie at any angle to it.
#ifndef HAUBERK_PLANES_SCANLINE_H
#define HAUBERK_PLANES_SCANLINE_H

#include "planes/layers.h"
#include "planes/slabs.h"

typedef struct hb_scanline {
  const hb_contour *contours;
  hb_grid grid;
  hb_strokes strokes;
  int64_t *crossings; // working memory
  int64_t crossing_count;
  int64_t crossing_room;
} hb_scanline;

// Adds to the strokes. Sets `is_cut` if a contour leaves the grid.
HB_EXTERN hb_status hb_fill_slab(hb_context *context, hb_scanline *work, const double normal[3],
                                 const hb_plane_slab *slab, bool *is_cut);

#endif
