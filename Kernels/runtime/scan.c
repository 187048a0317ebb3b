#include "runtime/scan.h"

hb_status hb_scan(hb_context *context, hb_memory where, int32_t *values, int64_t count,
                  int32_t *total) {
  HB_TRY(hb_fill(context, values + count, where, 0, sizeof *values));
  if (where == HB_MEMORY_DEVICE) {
    HB_TRY(HB_ON_CUDA(hb_scan_cuda(context, values, count + 1)));
  } else {
    int32_t sum = 0;
    for (int64_t i = 0; i <= count; ++i) {
      const int32_t value = values[i];
      values[i] = sum;
      sum += value;
    }
  }
  return total == NULL
             ? HB_OK
             : hb_copy(context, total, HB_MEMORY_HOST, values + count, where, sizeof *total);
}
