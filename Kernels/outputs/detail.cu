// The transform's vectors on a card, with a thread for each voxel.
#include "outputs/detail.h"

HB_SHARED void hb_write_detail(const hb_detail *detail, const int voxel[3]) {
  float *out = detail->vectors + 3 * hb_box_index(&detail->box, voxel);
  const hb_claim claim = hb_claim_if_any(&detail->reader.raster, voxel);
  if (claim != HB_UNCLAIMED) {
    hb_write_claimed(detail, claim, out);
    return;
  }
  const hb_nodes *nodes = &detail->nodes;
  const int cell[3] = {voxel[0] / nodes->stride[0], voxel[1], voxel[2]};
  const hb_ramp ramp = hb_ramp_at(nodes, cell);
  int64_t next[3];
  float shares[3];
  const uint8_t *known = nodes->field.known + hb_nodes_around(nodes, cell, next, shares);
  const bool is_near = hb_known_around(known, next) || hb_known_around(known + next[0], next);
  hb_write_unclaimed(detail, voxel, &ramp, voxel[0] % nodes->stride[0], is_near, out);
}

HB_DEFINE_PASS(hb_write_detail, hb_detail)
