// Carries a mesh on the card, with a thread for each point.
#include "outputs/carry.h"
#include "runtime/launch.cuh"

template <bool Corners>
static __global__ void carry_points(const HB_IN_PLACE hb_carrier carrier, int64_t count,
                                    int32_t *met) {
  bool found = false;
  HB_EACH_ITEM(number, count) { found |= hb_carry_point(&carrier, Corners, number); }
  if (__syncthreads_or(found) != 0 && threadIdx.x == 0) {
    *met = 1;
  }
}

hb_status hb_carry_cuda(hb_context *context, const hb_carrier *carrier, int64_t count) {
  int32_t *met = (int32_t *)hb_mailbox(context);
  *met = 0;
  HB_TRY(hb_launch_over(context, count,
                        hb_has_corners(&carrier->rest.shape) ? carry_points<true>
                                                             : carry_points<false>,
                        *carrier, count, met));
  HB_TRY(hb_wait(context));
  *carrier->met = *met;
  return HB_OK;
}
