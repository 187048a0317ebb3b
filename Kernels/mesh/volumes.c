#include "mesh/volumes.h"

#include <float.h>

// A thread keeps the sums of many shells to itself, so that the specks round a large shell do not
// make the threads fight over it.
#define SLOTS 256
#define RUN_TRIANGLES 16384

// A cube as wide as the mesh's reach counts 2^46. That leaves room for a thousand times the largest
// shell, and the fractions still resolve a cube of one float32 step.
#define REACH_BITS 46

HB_SHARED void measure_run(void *data, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const hb_measuring work = *(const hb_measuring *)data;
  hb_shell *list = work.shells.list;
  int32_t owners[SLOTS] = {0};
  uint64_t sums[SLOTS][HB_SHELL_SUMS] = {{0}};
  for (int64_t triangle = begin; triangle < end; ++triangle) {
    int32_t corners[3];
    const int32_t shell = hb_stale_shell(&work.shells, triangle, corners);
    if (shell >= 0) {
      const int slot = shell % SLOTS;
      if (owners[slot] != shell) {
        hb_hand_in(&list[owners[slot]], sums[slot]);
        owners[slot] = shell;
      }
      hb_add_cone(&work, &list[shell], corners, sums[slot]);
    }
  }
  for (int slot = 0; slot < SLOTS; ++slot) {
    hb_hand_in(&list[owners[slot]], sums[slot]);
  }
}
HB_DEFINE_VECTORISED(measure_run)

hb_status hb_measure_shells(hb_context *context, const hb_draft *draft, const hb_shells *shells,
                            const float *moved) {
  const int reach_bits = ilogb(fmax(draft->reach, FLT_MIN)) + 1;
  hb_measuring work = {*shells, moved, ldexp(1, REACH_BITS - 3 * reach_bits)};
  if (draft->mesh.memory == HB_MEMORY_DEVICE) {
    return HB_ON_CUDA(hb_measure_shells_cuda(context, &work));
  }
  hb_parallel_quietly(context, draft->mesh.triangle_count, RUN_TRIANGLES,
                      HB_VECTORISED(context, measure_run), &work);
  return HB_OK;
}
