// Counting and numbering, in either memory.
#ifndef HAUBERK_RUNTIME_SCAN_H
#define HAUBERK_RUNTIME_SCAN_H

#include "runtime/call.h"

#ifdef _MSC_VER
#include <intrin.h>
#endif

// Replaces each of `count` values by the sum of those before it, and writes the sum of them all,
// which must fit an int32_t, after them and to `total`, which may be null.
HB_EXTERN hb_status hb_scan(hb_context *context, hb_memory where, int32_t *values, int64_t count,
                            int32_t *total);
HB_EXTERN hb_status hb_scan_cuda(hb_context *context, int32_t *values, int64_t count);

HB_EXTERN hb_status hb_scan_wide(hb_context *context, hb_memory where, int64_t *values,
                                 int64_t count, int64_t *total);
HB_EXTERN hb_status hb_scan_wide_cuda(hb_context *context, int64_t *values, int64_t count);

// Adds one to a counter that other threads share, and gives its value before.
HB_SHARED int32_t hb_take_ticket(int32_t *counter) {
#if defined(__CUDA_ARCH__)
  return atomicAdd(counter, 1);
#elif defined(_MSC_VER)
  return _InterlockedIncrement((long *)counter) - 1;
#else
  return __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
#endif
}

#endif
