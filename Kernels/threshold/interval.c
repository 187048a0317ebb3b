// Turns bounds into the values of a pixel type that lie between them, with no rounding error.
#include "threshold/interval.h"

#include <float.h>
#include <math.h>
#include <string.h>

static bool is_whole(hb_pixel pixel) { return pixel < HB_FLOAT32; }

static bool is_signed(hb_pixel pixel) {
  return pixel == HB_INT8 || pixel == HB_INT16 || pixel == HB_INT32 || pixel == HB_INT64;
}

static hb_pixel tested_as(hb_pixel pixel) {
  return is_signed(pixel) ? (hb_pixel)(pixel - 1) : pixel;
}

static int magnitude_bits(hb_pixel pixel) {
  return 8 * (int)hb_pixel_size(pixel) - is_signed(pixel);
}

// A whole type holds least <= value < beyond. Unlike its greatest value, both are exact as doubles.
static double beyond(hb_pixel pixel) { return ldexp(1, magnitude_bits(pixel)); }
static double least(hb_pixel pixel) { return is_signed(pixel) ? -beyond(pixel) : 0; }

static uint64_t bits_of_whole(double whole) {
  return whole < 0 ? (uint64_t)(int64_t)whole : (uint64_t)whole;
}

// The least float that is `real` or more.
static float float_above(double real) {
  if (isfinite(real) && fabs(real) > FLT_MAX) {
    return real > 0 ? HUGE_VALF : -FLT_MAX;
  }
  const float nearest = (float)real;
  return nearest < real ? nextafterf(nearest, HUGE_VALF) : nearest;
}

hb_status hb_bounds_check(hb_context *context, double lower, double upper) {
  if (isnan(lower) || isnan(upper)) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the %s bound is NaN",
                   isnan(lower) ? "lower" : "upper");
  }
  if (lower > upper) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT,
                   "the lower bound %.15g is above the upper bound %.15g", lower, upper);
  }
  return HB_OK;
}

hb_interval hb_interval_of_reals(hb_pixel pixel, double lower, double upper) {
  hb_interval interval = {.tested = tested_as(pixel)};
  if (!is_whole(pixel)) {
    interval.lower = pixel == HB_FLOAT32 ? float_above(lower) : lower;
    interval.upper = pixel == HB_FLOAT32 ? -float_above(-upper) : upper;
    interval.empty = interval.lower > interval.upper;
    return interval;
  }
  const double first = fmax(ceil(lower), least(pixel));
  const double last = floor(upper);
  interval.empty = first > last || first >= beyond(pixel);
  if (!interval.empty) {
    const uint64_t greatest = UINT64_MAX >> (64 - magnitude_bits(pixel));
    interval.first = bits_of_whole(first);
    interval.span = (last < beyond(pixel) ? bits_of_whole(last) : greatest) - interval.first;
  }
  return interval;
}

uint64_t hb_bits_of_value(hb_pixel pixel, const void *value) {
  if (!is_whole(pixel)) {
    pixel = pixel == HB_FLOAT32 ? HB_UINT32 : HB_UINT64;
  }
  switch (pixel) {
#define READ(tag, type)                                                                            \
  case tag: {                                                                                      \
    type typed;                                                                                    \
    memcpy(&typed, value, sizeof typed);                                                           \
    return (uint64_t)typed;                                                                        \
  }
    HB_EACH_PIXEL(READ)
  }
  return 0;
}

hb_interval hb_interval_of_values(hb_pixel pixel, const void *lower, const void *upper) {
  hb_interval interval = {.tested = tested_as(pixel)};
  if (is_whole(pixel)) {
    const uint64_t last = hb_bits_of_value(pixel, upper);
    interval.first = hb_bits_of_value(pixel, lower);
    interval.span = last - interval.first;
    interval.empty =
        is_signed(pixel) ? (int64_t)interval.first > (int64_t)last : interval.first > last;
  } else {
    interval.lower = hb_pixel_load(lower, pixel, 0);
    interval.upper = hb_pixel_load(upper, pixel, 0);
    interval.empty = !(interval.lower <= interval.upper);
  }
  return interval;
}

bool hb_bits_of_real(hb_pixel pixel, double real, uint64_t *bits) {
  if (is_whole(pixel)) {
    if (real != floor(real) || real < least(pixel) || real >= beyond(pixel)) {
      return false;
    }
    *bits = bits_of_whole(real);
  } else if (pixel == HB_FLOAT32) {
    if (isfinite(real) && fabs(real) > FLT_MAX) {
      return false;
    }
    const float rounded = (float)real;
    *bits = hb_bits_of_value(pixel, &rounded);
  } else {
    *bits = hb_bits_of_value(pixel, &real);
  }
  return true;
}
