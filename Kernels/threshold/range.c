// The least and greatest finite values of a volume.
//
// Each of a row of lanes keeps its own pair, so that the compiler may vectorise floating point too.
#include "runtime/parallel.h"
#include "runtime/pixel.h"

#include <math.h>

// Two AVX2 registers of 16-bit values; wider types spill to the nearest cache, which keeps up.
#define LANES 32

// Long enough to hide the merging of the lanes.
#define TURN_VOXELS ((int64_t)1 << 18)

typedef struct value_range {
  double least;
  double greatest;
} value_range;

typedef struct range_pass {
  hb_volume volume;
  value_range *ranges; // one for each worker
} range_pass;

// Infinity minus itself is NaN; for whole numbers the test compiles to nothing.
#define IS_FINITE(value) ((value) * 0 == 0)

#define DEFINE_WIDEN(tag, type)                                                                    \
  HB_SHARED void widen_lanes_##type(const type *values, int lanes, type *least, type *greatest) {  \
    for (int lane = 0; lane < lanes; ++lane) {                                                     \
      const type value = IS_FINITE(values[lane]) ? values[lane] : least[lane];                     \
      least[lane] = HB_MIN(value, least[lane]);                                                    \
      greatest[lane] = HB_MAX(value, greatest[lane]);                                              \
    }                                                                                              \
  }                                                                                                \
  HB_SHARED void widen_##type(const type *values, int64_t begin, int64_t end,                      \
                              value_range *range) {                                                \
    while (begin < end && !IS_FINITE(values[begin])) {                                             \
      ++begin;                                                                                     \
    }                                                                                              \
    if (begin == end) {                                                                            \
      return;                                                                                      \
    }                                                                                              \
    type least[LANES];                                                                             \
    type greatest[LANES];                                                                          \
    for (int lane = 0; lane < LANES; ++lane) {                                                     \
      least[lane] = greatest[lane] = values[begin];                                                \
    }                                                                                              \
    for (; begin + LANES <= end; begin += LANES) {                                                 \
      widen_lanes_##type(values + begin, LANES, least, greatest);                                  \
    }                                                                                              \
    widen_lanes_##type(values + begin, (int)(end - begin), least, greatest);                       \
    for (int lane = 1; lane < LANES; ++lane) { /* with fmin(), GCC 12 crashes for Arm */           \
      least[0] = HB_MIN(least[0], least[lane]);                                                    \
      greatest[0] = HB_MAX(greatest[0], greatest[lane]);                                           \
    }                                                                                              \
    range->least = fmin(range->least, (double)least[0]);                                           \
    range->greatest = fmax(range->greatest, (double)greatest[0]);                                  \
  }
HB_EACH_PIXEL(DEFINE_WIDEN)

HB_SHARED void range_task(void *data, int64_t begin, int64_t end, int worker) {
  const range_pass *pass = data;
  switch (pass->volume.pixel) {
#define WIDEN(tag, type)                                                                           \
  case tag:                                                                                        \
    widen_##type(pass->volume.data, begin, end, &pass->ranges[worker]);                            \
    break;
    HB_EACH_PIXEL(WIDEN)
  }
}
HB_DEFINE_VECTORISED(range_task)

static hb_status volume_range(hb_context *context, const hb_volume *volume, double *least,
                              double *greatest) {
  HB_TRY(hb_volume_check(context, volume, "the volume"));
  if (least == NULL || greatest == NULL) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "a place for the range is null");
  }
  range_pass pass;
  const int workers = hb_context_threads(context);
  HB_TRY(hb_volume_input(context, volume, HB_MEMORY_HOST, &pass.volume));
  HB_SCRATCH(context, HB_MEMORY_HOST, pass.ranges, workers);
  for (int worker = 0; worker < workers; ++worker) {
    pass.ranges[worker] = (value_range){NAN, NAN};
  }
  HB_TRY(hb_parallel(context, hb_grid_voxels(&volume->grid), TURN_VOXELS,
                     HB_VECTORISED(context, range_task), &pass));
  *least = NAN;
  *greatest = NAN;
  for (int worker = 0; worker < workers; ++worker) {
    // Adding 0 turns -0 into 0, so that the answer does not depend on which thread met which.
    *least = fmin(*least, pass.ranges[worker].least + 0.0);
    *greatest = fmax(*greatest, pass.ranges[worker].greatest + 0.0);
  }
  return HB_OK;
}

hb_status hb_volume_range(hb_context *context, const hb_volume *volume, double *least,
                          double *greatest) {
  return HB_CALL(context, volume_range(context, volume, least, greatest));
}
