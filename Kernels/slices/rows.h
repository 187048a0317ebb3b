#ifndef HAUBERK_SLICES_ROWS_H
#define HAUBERK_SLICES_ROWS_H

#include "runtime/pixel.h"

#include <math.h>

// The reverse of hb_load_run(), for values that the type can hold. Halves round away from zero.
static inline void hb_store_row(const hb_volume *volume, int64_t start, int count,
                                const double *values) {
  const double half = volume->pixel == HB_FLOAT32 || volume->pixel == HB_FLOAT64 ? 0 : 0.5;
  switch (volume->pixel) {
#define HB_STORE(tag, type)                                                                        \
  case tag:                                                                                        \
    for (int i = 0; i < count; ++i) {                                                              \
      ((type *)volume->data)[start + i] = (type)(values[i] + copysign(half, values[i]));           \
    }                                                                                              \
    break;
    HB_EACH_PIXEL(HB_STORE)
#undef HB_STORE
  }
}

static inline hb_status hb_check_planes(hb_context *context, const hb_volume *volume,
                                        const char *role) {
  HB_TRY(hb_volume_check(context, volume, role));
  if (volume->memory != HB_MEMORY_HOST || volume->grid.size[0] > INT32_MAX ||
      volume->pixel == HB_INT64 || volume->pixel == HB_UINT64) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT,
                   "%s must be in host memory, with shorter rows and no 64-bit integers", role);
  }
  return HB_OK;
}

#endif
