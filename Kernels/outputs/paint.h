// Paints the deformed image, which starts as a copy of the scan.
//
// In a first pass, a claimed voxel samples the scan where its tissue came from, and one that tissue
// has left becomes background. That pass also notes both kinds, in stirs (stirs.h). The second
// finds from those the few voxels that are near enough to be in a fringe (fringe.h).
#ifndef HAUBERK_OUTPUTS_PAINT_H
#define HAUBERK_OUTPUTS_PAINT_H

#include "outputs/fringe.h"

// Gives the voxel's stir, in the lowest bit of each half.
HB_SHARED hb_stir hb_paint_tissue(const hb_painter *painter, hb_pixel pixel, const int voxel[3]) {
  const hb_stir stirred = (hb_stir)1 << HB_STIR_VOXELS;
  const hb_raster *raster = &painter->raster;
  const int64_t index = hb_voxel_index(raster->size, voxel);
  const hb_claim claim = *hb_claim_at(raster, voxel);
  if (claim == HB_UNCLAIMED) {
    if (!hb_may_be_left(raster, voxel) || hb_fate_at(raster, voxel) != HB_DEPARTED) {
      return 0;
    }
    hb_pixel_store(painter->deformed, pixel, index, painter->background);
    return stirred;
  }
  hb_scan_point source = hb_claimed_point(painter, voxel, claim);
  if (!hb_paint_blend(painter, pixel, index, &source)) {
    if (!hb_in_scan(painter, &source)) {
      hb_continue_faces(painter, voxel, &source);
    }
    hb_paint_from(painter, pixel, index, &source);
  }
  return stirred | 1;
}

// The two passes, each over a box of stirs. The second reads those within the margin of its own.
HB_EXTERN hb_status hb_paint_cpu(hb_context *context, const hb_painter *painter,
                                 const hb_box *tissue, const hb_box *fringe);
HB_EXTERN hb_status hb_paint_cuda(hb_context *context, const hb_painter *painter,
                                  const hb_box *tissue, const hb_box *fringe);

// Starts a deformed image that is larger than the scan.
HB_SHARED void hb_pad(const hb_painter *painter, const int voxel[3]) {
  const hb_scan_point here = {{voxel[0], voxel[1], voxel[2]}, {0, 0, 0}};
  hb_paint_from(painter, painter->pixel, hb_voxel_index(painter->raster.size, voxel), &here);
}
HB_DECLARE_PASS(hb_pad, hb_painter);

#endif
