// Where slices lie along their normal.
#ifndef HAUBERK_SLICES_PLACES_H
#define HAUBERK_SLICES_PLACES_H

#include "hauberk/slices.h"
#include "runtime/call.h"

typedef struct hb_placed {
  const hb_slice *slice;
  double height;
  double key; // which sorts before the height
} hb_placed;

// Orthonormal: along a row, along a column, and the normal.
typedef struct hb_axes {
  double of[3][3];
} hb_axes;

HB_EXTERN hb_status hb_slices_check(hb_context *context, const hb_slice *slices, int64_t count);

HB_EXTERN hb_axes hb_axes_of(const hb_slice *slice);

// Whether two slices have one size, spacing and orientation, to within rounding.
HB_EXTERN bool hb_slices_parallel(const hb_slice *one, const hb_slice *other);
HB_EXTERN bool hb_slices_alike(const hb_slice *one, const hb_slice *other);

HB_EXTERN void hb_sort_placed(hb_placed *placed, int64_t count);

// Where the run of sorted slices with the first's key ends.
static inline int64_t hb_end_of_key(const hb_placed *placed, int64_t count, int64_t first) {
  int64_t end = first + 1;
  while (end < count && placed[end].key == placed[first].key) {
    ++end;
  }
  return end;
}

// Gives each its height above the first's plane, and sorts by that alone.
HB_EXTERN void hb_place(hb_placed *placed, int64_t count, const hb_axes *axes);

// From one of sorted slices to the next.
static inline double hb_gap(const hb_placed *placed, int64_t index) {
  return placed[index + 1].height - placed[index].height;
}

// The gaps of two or more sorted slices, in rising order, in scratch memory.
HB_EXTERN hb_status hb_sorted_gaps(hb_context *context, const hb_placed *placed, int64_t count,
                                   double **gaps);

// How far the rounding of positions can change a distance along `direction`.
HB_EXTERN double hb_rounding_along(const hb_placed *placed, int64_t count,
                                   const double direction[3]);

// The largest of 0.1, 0.01 and so on that the number is a multiple of, or 0.
HB_EXTERN double hb_last_place(double number);

#endif
