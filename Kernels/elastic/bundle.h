// Arithmetic on a bundle of elements at once: eight on the CPU, and one in a CUDA thread.
//
// Elements' values lie in tables, in blocks of HB_TABLE_ROWS elements. A block has each column in
// turn, so that a bundle's values are one vector, and a warp's are one line of the cache.
#ifndef HAUBERK_ELASTIC_BUNDLE_H
#define HAUBERK_ELASTIC_BUNDLE_H

#include "runtime/call.h"

#include <math.h>
#include <string.h>

#define HB_TABLE_ROWS 32

// Microsoft's compiler has no arithmetic on vectors, so it too takes one element at a time.
#if HB_GNU && !defined(__CUDACC__)
#pragma GCC diagnostic ignored "-Wpsabi" // every function that passes a vector is inlined
#define HB_BUNDLE 8
typedef float hb_real __attribute__((vector_size(4 * HB_BUNDLE), aligned(4), may_alias));
#define HB_LANE(real, lane) (real)[lane]
#define HB_FROM_LANES(value)                                                                       \
  ((hb_real){value(0), value(1), value(2), value(3), value(4), value(5), value(6), value(7)})
#else
#define HB_BUNDLE 1
typedef float hb_real;
#define HB_LANE(real, lane) (real)
#define HB_FROM_LANES(value) (value(0))
#endif

// A loop that is unrolled, so that arrays of reals stay in registers.
#define HB_FOR(i, count) HB_UNROLL for (int i = 0; (i) < (count); ++(i))

// One with a long body. The CPU has too few registers to gain, and its compiler would take minutes.
#ifdef __CUDACC__
#define HB_FOR_LONG(i, count) HB_FOR(i, count)
#else
#define HB_FOR_LONG(i, count) HB_AS_VECTORS for (int i = 0; (i) < (count); ++(i))
#endif

#define HB_EACH_LANE(lane) HB_FOR_LONG(lane, HB_BUNDLE)

// How many bundles make so many elements, which must fill their blocks.
#ifndef __CUDACC__
static inline int64_t hb_bundles(hb_memory where, int64_t elements) {
  return where == HB_MEMORY_DEVICE ? elements : elements / HB_BUNDLE;
}
#endif

// Where an element's first value lies in a table. Each next one is HB_TABLE_ROWS further.
HB_SHARED int64_t hb_table_row(int64_t element, int columns) {
  return (element & -(int64_t)HB_TABLE_ROWS) * columns + (element & (HB_TABLE_ROWS - 1));
}

HB_SHARED hb_real hb_spread(float value) {
  const hb_real zero = {0};
  return value - zero;
}

HB_SHARED hb_real hb_column(const float *row, int column) {
  return *(const hb_real *)(row + column * HB_TABLE_ROWS);
}

HB_SHARED void hb_set_column(float *row, int column, hb_real value) {
  *(hb_real *)(row + column * HB_TABLE_ROWS) = value;
}

// A bundle's values, or with `alone` its first element's in every lane.
HB_SHARED hb_real hb_column_or_one(const float *row, int column, bool alone) {
  return alone ? hb_spread(row[column * HB_TABLE_ROWS]) : hb_column(row, column);
}

// The square of the cube root. The CPU's has the same bits everywhere, unlike the C library's.
HB_SHARED hb_real hb_two_thirds_power(hb_real value) {
#ifdef __CUDACC__
  const float root = cbrtf(value);
  return root * root;
#else
  uint32_t bits[2][HB_BUNDLE];
  memcpy(bits[0], &value, sizeof value);
  HB_EACH_LANE(lane) { // a third of the exponent, negated, is within 4 % of the inverse root
    bits[0][lane] &= INT32_MAX;
    bits[1][lane] = 0x54A2FA8CU - (uint32_t)(int32_t)((float)(int32_t)bits[0][lane] * (1.0F / 3));
  }
  hb_real size;
  hb_real inverse;
  memcpy(&size, bits[0], sizeof size);
  memcpy(&inverse, bits[1], sizeof inverse);
  HB_FOR(step, 3) { inverse += (1.0F / 3) * inverse * (1 - size * inverse * inverse * inverse); }
  return size * inverse;
#endif
}

HB_SHARED hb_real hb_dot_reals(const hb_real a[3], const hb_real b[3]) {
  // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it skips long loops' ends
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

HB_SHARED void hb_cross_reals(const hb_real a[3], const hb_real b[3], hb_real product[3]) {
  product[0] = a[1] * b[2] - a[2] * b[1];
  product[1] = a[2] * b[0] - a[0] * b[2];
  product[2] = a[0] * b[1] - a[1] * b[0];
}

#endif
