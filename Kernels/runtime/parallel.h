// Loops over the context's threads.
#ifndef HAUBERK_RUNTIME_PARALLEL_H
#define HAUBERK_RUNTIME_PARALLEL_H

#include "runtime/call.h"

// Does items `begin` to `end` of a loop. `worker` is below hb_context_threads(), and no two
// threads have the same one.
typedef void (*hb_task)(void *data, int64_t begin, int64_t end, int worker);

// Runs `count` items in runs of `grain`, each starting at a multiple of it. Reports progress within
// the present stage, and stops early when the caller cancels.
HB_EXTERN hb_status hb_parallel(hb_context *context, int64_t count, int64_t grain, hb_task task,
                                void *data);

// The same with no progress and no cancelling, for short loops and those that must finish.
HB_EXTERN void hb_parallel_quietly(const hb_context *context, int64_t count, int64_t grain,
                                   hb_task task, void *data);

HB_EXTERN bool hb_has_simd(const hb_context *context);

// Compiles the HB_SHARED function name(data, begin, end, worker) as a task twice, so that the
// compiler can vectorise it for AVX2 too. HB_VECTORISED(context, name) picks the one to run. On Arm
// the compiler has NEON throughout, and Microsoft's has one target for a whole file.
#if HB_AVX2 && HB_GNU
#define HB_SIMD_BODY(name) name
#else
#define HB_SIMD_BODY(name) name##_portable
#endif
#define HB_DEFINE_VECTORISED(name)                                                                 \
  static void name##_portable(void *data, int64_t begin, int64_t end, int worker) {                \
    name(data, begin, end, worker);                                                                \
  }                                                                                                \
  HB_TARGET_SIMD static void name##_simd(void *data, int64_t begin, int64_t end, int worker) {     \
    HB_SIMD_BODY(name)(data, begin, end, worker);                                                  \
  }
#define HB_VECTORISED(context, name) (hb_has_simd(context) ? name##_simd : name##_portable)

#endif
