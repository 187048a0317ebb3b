#define HB_MAP_GRAIN 8
#include "mesh/volumes.h"

#include <float.h>

HB_DEFINE_MAP(hb_measure_run)

// A core hands in its sums seldom. The card needs many threads, reading near each other.
#define CPU_RUN 2048
#define CUDA_RUN 4

// A cube as wide as the mesh's reach counts 2^46. That leaves room for a thousand times the largest
// shell, and the fractions still resolve a cube of one float32 step.
#define REACH_BITS 46

hb_status hb_measure_shells(hb_context *context, const hb_draft *draft, const hb_shells *shells,
                            const float *moved) {
  const hb_memory where = draft->mesh.memory;
  const int reach_bits = ilogb(fmax(draft->reach, FLT_MIN)) + 1;
  hb_measure_run_step work = {*shells, moved, ldexp(1, REACH_BITS - 3 * reach_bits),
                              where == HB_MEMORY_HOST ? CPU_RUN : CUDA_RUN};
  return HB_MAP(context, where, hb_measure_run, hb_divide_up(draft->mesh.triangle_count, work.run),
                &work);
}
