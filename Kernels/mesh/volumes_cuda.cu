// Sums shells' volumes (volumes.h) on the card, where atomics on one large shell would queue.
//
// A warp takes a run of triangles. Each lane holds on to the sums of the lowest-numbered shell that
// it has met, which is likely to be the largest, and the warp pools those when the run ends.
#include "mesh/volumes.h"

static const int run_triangles = 32 * 16;

static __device__ unsigned lanes_on(int32_t shell) {
#if __CUDA_ARCH__ >= 700
  return __match_any_sync(~0U, shell);
#else
  unsigned peers = 0;
  for (unsigned left = ~0U; left != 0;) {
    const bool same = shell == __shfl_sync(~0U, shell, __ffs((int)left) - 1);
    const unsigned group = __ballot_sync(~0U, same);
    peers = same ? group : peers;
    left &= ~group;
  }
  return peers;
#endif
}

// The lanes that are on one shell add their sums in a tree, and the first hands them in.
static __device__ void hand_in_pooled(hb_shell *list, int32_t shell, uint64_t sums[HB_SHELL_SUMS]) {
  const unsigned lane = threadIdx.x % 32;
  const unsigned peers = lanes_on(shell);
  const unsigned place = __popc(peers & ((1U << lane) - 1));
  unsigned above = shell >= 0 ? peers & ~1U << lane : 0;
  for (unsigned stride = 1; __any_sync(~0U, above != 0); stride *= 2) {
    const int source = above != 0 ? __ffs((int)above) - 1 : (int)lane;
    HB_UNROLL
    for (int i = 0; i < HB_SHELL_SUMS; ++i) {
      const uint64_t theirs = __shfl_sync(~0U, sums[i], source);
      sums[i] += above != 0 ? theirs : 0;
    }
    above &= __ballot_sync(~0U, (place & stride) == 0);
  }
  if (shell >= 0 && place == 0) {
    hb_hand_in(&list[shell], sums);
  }
}

static __global__ void measure_runs(const HB_IN_PLACE hb_measuring work, int64_t lanes) {
  hb_shell *list = work.shells.list;
  HB_EACH_ITEM(lane, lanes) {
    uint64_t held[HB_SHELL_SUMS] = {0};
    int32_t holder = -1;
    for (int offset = 0; offset < run_triangles; offset += 32) {
      const int64_t triangle = lane / 32 * run_triangles + offset + lane % 32;
      uint64_t sums[HB_SHELL_SUMS] = {0};
      int32_t corners[3];
      int32_t shell = triangle < work.shells.mesh.triangle_count
                          ? hb_stale_shell(&work.shells, triangle, corners)
                          : -1;
      if (shell >= 0) {
        hb_add_cone(&work, &list[shell], corners, sums);
      }
      if ((uint32_t)shell <= (uint32_t)holder) {
        const bool same = shell == holder;
        HB_UNROLL
        for (int i = 0; i < HB_SHELL_SUMS; ++i) {
          const uint64_t before = held[i];
          held[i] = sums[i] + (same ? before : 0);
          sums[i] = before;
        }
        const int32_t displaced = same ? -1 : holder;
        holder = shell;
        shell = displaced;
      }
      hand_in_pooled(list, shell, sums);
    }
    hand_in_pooled(list, holder, held);
  }
}

hb_status hb_measure_shells_cuda(hb_context *context, const hb_measuring *work) {
  const int64_t lanes = 32 * hb_divide_up(work->shells.mesh.triangle_count, run_triangles);
  return hb_launch_over(context, lanes, measure_runs, *work, lanes);
}
