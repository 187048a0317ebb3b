// Steps that treat each item alone, written once for both devices.
//
// A header gives HB_SHARED void name(const name##_step *step, int64_t item), and HB_DECLARE_MAP.
// One .c file and one .cu file each expand HB_DEFINE_MAP. HB_MAP then runs it in either memory.
// A map is short, and cannot be cancelled.
#ifndef HAUBERK_RUNTIME_MAP_H
#define HAUBERK_RUNTIME_MAP_H

#include "runtime/parallel.h"

#define HB_DECLARE_MAP(name)                                                                       \
  HB_EXTERN hb_status name##_on_cpu(hb_context *context, int64_t count, name##_step *step);        \
  HB_EXTERN hb_status name##_on_cuda(hb_context *context, int64_t count, name##_step *step);

#define HB_MAP(context, where, name, count, step)                                                  \
  ((where) == HB_MEMORY_DEVICE ? HB_ON_CUDA(name##_on_cuda(context, count, step))                  \
                               : name##_on_cpu(context, count, step))

#ifdef __CUDACC__

#include "runtime/launch.cuh"

#define HB_DEFINE_MAP(name)                                                                        \
  static __global__ void name##_kernel(const HB_IN_PLACE name##_step step, int64_t count) {        \
    HB_EACH_ITEM(item, count) { name(&step, item); }                                               \
  }                                                                                                \
  hb_status name##_on_cuda(hb_context *context, int64_t count, name##_step *step) {                \
    return hb_launch_over(context, count, name##_kernel, *step, count);                            \
  }

#else

// Some tens of microseconds of the lightest step. A file of heavy steps defines its own first.
#ifndef HB_MAP_GRAIN
#define HB_MAP_GRAIN 32768
#endif

// The step is copied, so that the compiler knows that no store changes it.
#define HB_DEFINE_MAP(name)                                                                        \
  HB_SHARED void name##_run(void *data, int64_t begin, int64_t end, int worker) {                  \
    (void)worker;                                                                                  \
    const name##_step step = *(const name##_step *)data;                                           \
    for (int64_t item = begin; item < end; ++item) {                                               \
      name(&step, item);                                                                           \
    }                                                                                              \
  }                                                                                                \
  HB_DEFINE_VECTORISED(name##_run)                                                                 \
  hb_status name##_on_cpu(hb_context *context, int64_t count, name##_step *step) {                 \
    hb_parallel_quietly(context, count, HB_MAP_GRAIN, HB_VECTORISED(context, name##_run), step);   \
    return HB_OK;                                                                                  \
  }

#endif

#endif
