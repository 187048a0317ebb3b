// Maps (map.h) whose items each give a value, of which the caller wants the sum and the largest.
//
// The function is HB_SHARED hb_tally name(const name##_step *step, int64_t item). Sums are taken in
// an order that no thread count changes, but the devices' orders differ.
#ifndef HAUBERK_RUNTIME_FOLD_H
#define HAUBERK_RUNTIME_FOLD_H

#include "runtime/map.h"

typedef struct hb_tally {
  double sum;
  double most; // at least 0
} hb_tally;

HB_SHARED hb_tally hb_tally_of(double sum, double most) {
  const hb_tally tally = {sum, most};
  return tally;
}

HB_SHARED hb_tally hb_join_tallies(hb_tally a, hb_tally b) {
  return hb_tally_of(a.sum + b.sum, HB_MAX(a.most, b.most));
}

HB_SHARED hb_tally hb_total(const hb_tally *parts, int64_t count) {
  hb_tally total = {0, 0};
  for (int64_t i = 0; i < count; ++i) {
    total = hb_join_tallies(total, parts[i]);
  }
  return total;
}

#define HB_DECLARE_FOLD(name)                                                                      \
  HB_EXTERN hb_status name##_on_cpu(hb_context *context, int64_t count, name##_step *step,         \
                                    hb_tally *total);                                              \
  HB_EXTERN hb_status name##_on_cuda(hb_context *context, int64_t count, name##_step *step,        \
                                     hb_tally *total);

#define HB_FOLD(context, where, name, count, step, total)                                          \
  ((where) == HB_MEMORY_DEVICE ? HB_ON_CUDA(name##_on_cuda(context, count, step, total))           \
                               : name##_on_cpu(context, count, step, total))

#ifdef __CUDACC__

#define HB_FOLD_THREADS 256

// Writes the block's total to its place in `parts`.
static __device__ __forceinline__ void hb_fold_block(hb_tally tally, hb_tally *parts) {
  __shared__ hb_tally warps[HB_FOLD_THREADS / 32];
  for (int apart = 1; apart < 32; apart *= 2) {
    tally = hb_join_tallies(tally, hb_tally_of(__shfl_xor_sync(~0U, tally.sum, apart),
                                               __shfl_xor_sync(~0U, tally.most, apart)));
  }
  if (threadIdx.x % 32 == 0) {
    warps[threadIdx.x / 32] = tally;
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    parts[blockIdx.x] = hb_total(warps, HB_FOLD_THREADS / 32);
  }
}

template <typename Step>
hb_status hb_launch_fold(hb_context *context, int64_t count,
                         void (*kernel)(Step, int64_t, hb_tally *), const Step *step,
                         hb_tally *total) {
  hb_launch shape;
  HB_TRY(hb_launch_shape(context, (const void *)kernel, HB_FOLD_THREADS, 0, &shape));
  const int64_t most = HB_MIN(shape.blocks, (int)(HB_MAILBOX_BYTES / sizeof(hb_tally)));
  const int blocks = (int)HB_CLAMP(hb_divide_up(count, HB_FOLD_THREADS), 1, most);
  hb_tally *parts = (hb_tally *)hb_mailbox(context);
  kernel<<<blocks, HB_FOLD_THREADS, 0, hb_stream(context)>>>(*step, count, parts);
  HB_CUDA_TRY(context, cudaGetLastError());
  HB_TRY(hb_wait(context));
  *total = hb_total(parts, blocks);
  return HB_OK;
}

#define HB_DEFINE_FOLD(name)                                                                       \
  static __global__ void __launch_bounds__(HB_FOLD_THREADS)                                        \
      name##_kernel(const HB_IN_PLACE name##_step step, int64_t count, hb_tally *parts) {          \
    hb_tally tally = {0, 0};                                                                       \
    HB_EACH_ITEM(item, count) { tally = hb_join_tallies(tally, name(&step, item)); }               \
    hb_fold_block(tally, parts);                                                                   \
  }                                                                                                \
  hb_status name##_on_cuda(hb_context *context, int64_t count, name##_step *step,                  \
                           hb_tally *total) {                                                      \
    return hb_launch_fold(context, count, name##_kernel, step, total);                             \
  }

#else

typedef struct hb_folding {
  const void *step;
  hb_tally *parts; // one for each run of HB_MAP_GRAIN items
} hb_folding;

static inline hb_status hb_run_fold(hb_context *context, int64_t count, hb_task task,
                                    const void *step, hb_tally *total) {
  const int64_t runs = hb_divide_up(count, HB_MAP_GRAIN);
  hb_folding folding = {step, NULL};
  HB_SCRATCH(context, HB_MEMORY_HOST, folding.parts, runs);
  hb_parallel_quietly(context, count, HB_MAP_GRAIN, task, &folding);
  *total = hb_total(folding.parts, runs);
  hb_release(context, folding.parts);
  return HB_OK;
}

#define HB_DEFINE_FOLD(name)                                                                       \
  HB_SHARED void name##_run(void *data, int64_t begin, int64_t end, int worker) {                  \
    (void)worker;                                                                                  \
    const hb_folding *folding = data;                                                              \
    const name##_step step = *(const name##_step *)folding->step;                                  \
    hb_tally tally = {0, 0};                                                                       \
    for (int64_t item = begin; item < end; ++item) {                                               \
      tally = hb_join_tallies(tally, name(&step, item));                                           \
    }                                                                                              \
    folding->parts[begin / HB_MAP_GRAIN] = tally;                                                  \
  }                                                                                                \
  HB_DEFINE_VECTORISED(name##_run)                                                                 \
  hb_status name##_on_cpu(hb_context *context, int64_t count, name##_step *step,                   \
                          hb_tally *total) {                                                       \
    return hb_run_fold(context, count, HB_VECTORISED(context, name##_run), step, total);           \
  }

#endif

#endif
