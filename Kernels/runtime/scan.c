#include "runtime/scan.h"

#define DEFINE_SCAN(name, type)                                                                    \
  hb_status name(hb_context *context, hb_memory where, type *values, int64_t count, type *total) { \
    HB_TRY(hb_fill(context, values + count, where, 0, sizeof *values));                            \
    if (where == HB_MEMORY_DEVICE) {                                                               \
      HB_TRY(HB_ON_CUDA(name##_cuda(context, values, count + 1)));                                 \
    } else {                                                                                       \
      type sum = 0;                                                                                \
      for (int64_t i = 0; i <= count; ++i) {                                                       \
        const type value = values[i];                                                              \
        values[i] = sum;                                                                           \
        sum += value;                                                                              \
      }                                                                                            \
    }                                                                                              \
    return total == NULL                                                                           \
               ? HB_OK                                                                             \
               : hb_copy(context, total, HB_MEMORY_HOST, values + count, where, sizeof *total);    \
  }

DEFINE_SCAN(hb_scan, int32_t)
DEFINE_SCAN(hb_scan_wide, int64_t)
