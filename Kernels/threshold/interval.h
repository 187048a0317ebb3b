// An interval of pixel values, in the form that is quickest to test.
//
// A whole number lies within it when value - lower, wrapping round, is at most upper - lower. That
// holds for signed and unsigned types alike, so ten pixel types need only six tests.
#ifndef HAUBERK_THRESHOLD_INTERVAL_H
#define HAUBERK_THRESHOLD_INTERVAL_H

#include "runtime/pixel.h"

typedef struct hb_interval {
  hb_pixel tested; // the pixel type, or its unsigned twin
  bool empty;      // no value of the type lies within; the tests below do not apply
  uint64_t first;  // for whole numbers: the bits of the least value within
  uint64_t span;   // and the steps from it to the greatest
  double lower;    // for floating point: values of the type
  double upper;
} hb_interval;

// Expands X(enumerator, C type) for each type that is tested.
#define HB_EACH_TESTED(X)                                                                          \
  X(HB_UINT8, uint8_t)                                                                             \
  X(HB_UINT16, uint16_t)                                                                           \
  X(HB_UINT32, uint32_t)                                                                           \
  X(HB_UINT64, uint64_t)                                                                           \
  X(HB_FLOAT32, float)                                                                             \
  X(HB_FLOAT64, double)

#define HB_DEFINE_WITHIN(tag, type)                                                                \
  HB_SHARED bool hb_within_##type(const hb_interval *interval, type value) {                       \
    if ((tag) >= HB_FLOAT32) {                                                                     \
      return (value >= (type)interval->lower) & (value <= (type)interval->upper);                  \
    }                                                                                              \
    return (type)(value - (type)interval->first) <= (type)interval->span;                          \
  }
HB_EACH_TESTED(HB_DEFINE_WITHIN)
#undef HB_DEFINE_WITHIN

// Fails on NaN, and on `lower` above `upper`.
HB_EXTERN hb_status hb_bounds_check(hb_context *context, double lower, double upper);

// The values of a pixel type from `lower` to `upper`, which are real numbers and not NaN.
HB_EXTERN hb_interval hb_interval_of_reals(hb_pixel pixel, double lower, double upper);

// The same between two values of the type. It is empty when they are NaN or out of order.
HB_EXTERN hb_interval hb_interval_of_values(hb_pixel pixel, const void *lower, const void *upper);

// The bits of a value, with the sign of a whole number extended.
HB_EXTERN uint64_t hb_bits_of_value(hb_pixel pixel, const void *value);

// The same for a real number, rounded for float32. False when the type cannot hold it.
HB_EXTERN bool hb_bits_of_real(hb_pixel pixel, double real, uint64_t *bits);

#endif
