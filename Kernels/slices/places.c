#include "slices/places.h"

#include "math/vector.h"

#include <stdlib.h>

// Slices of one stack may differ by these, since some writers round each anew.
static const double direction_tolerance = 2e-3;
static const double spacing_tolerance = 1e-3;

// The cosine between a row and a column, if both are rounded to two places.
static const double most_skew = 0.02;

static bool all_finite(const double *numbers, int count) {
  for (int index = 0; index < count; ++index) {
    if (!(fabs(numbers[index]) < 1e100)) {
      return false;
    }
  }
  return true;
}

hb_status hb_slices_check(hb_context *context, const hb_slice *slices, int64_t count) {
  if (slices == NULL || count < 1) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "there are no slices");
  }
  for (const hb_slice *slice = slices; slice < slices + count; ++slice) {
    if (slice->name == NULL || !all_finite(slice->marks, HB_SLICE_MARKS) ||
        !all_finite(slice->clocks, HB_SLICE_CLOCKS)) {
      return HB_FAIL(context, HB_ERROR_ARGUMENT, "a slice needs a name, and finite marks");
    }
    const double *row = slice->orientation;
    const double *column = slice->orientation + 3;
    if (!all_finite(row, 6) ||
        !(fabs(hb_dot_d(row, column)) < most_skew * hb_length_d(row) * hb_length_d(column))) {
      return HB_FAIL(context, HB_ERROR_DATA, "%s has no valid orientation", slice->name);
    }
    if (slice->size[0] < 1 || slice->size[1] < 1 || !all_finite(slice->position, 3) ||
        !all_finite(slice->spacing, 2) || HB_MIN(slice->spacing[0], slice->spacing[1]) <= 0) {
      return HB_FAIL(context, HB_ERROR_DATA, "%s has no valid size, spacing or position",
                     slice->name);
    }
  }
  return HB_OK;
}

hb_axes hb_axes_of(const hb_slice *slice) {
  hb_axes axes = {{{0}}};
  const double *row = slice->orientation;
  double column[3] = {row[3], row[4], row[5]};
  hb_add_scaled_d(axes.of[0], row, 1 / hb_length_d(row));
  hb_add_scaled_d(column, axes.of[0], -hb_dot_d(column, axes.of[0]));
  hb_add_scaled_d(axes.of[1], column, 1 / hb_length_d(column));
  hb_cross_d(axes.of[0], axes.of[1], axes.of[2]);
  return axes;
}

bool hb_slices_parallel(const hb_slice *one, const hb_slice *other) {
  for (int index = 0; index < 6; ++index) {
    if (fabs(one->orientation[index] - other->orientation[index]) > direction_tolerance) {
      return false;
    }
  }
  return true;
}

bool hb_slices_alike(const hb_slice *one, const hb_slice *other) {
  for (int axis = 0; axis < 2; ++axis) {
    if (one->size[axis] != other->size[axis] ||
        fabs(one->spacing[axis] / other->spacing[axis] - 1) > spacing_tolerance) {
      return false;
    }
  }
  return hb_slices_parallel(one, other);
}

static int compare_numbers(const void *one, const void *other) {
  const double a = *(const double *)one;
  const double b = *(const double *)other;
  return (a > b) - (a < b);
}

static int compare_placed(const void *one, const void *other) {
  const hb_placed *a = one;
  const hb_placed *b = other;
  return a->key != b->key         ? compare_numbers(&a->key, &b->key)
         : a->height != b->height ? compare_numbers(&a->height, &b->height)
                                  : (a->slice > b->slice) - (a->slice < b->slice);
}

void hb_sort_placed(hb_placed *placed, int64_t count) {
  qsort(placed, (size_t)count, sizeof *placed, compare_placed);
}

void hb_place(hb_placed *placed, int64_t count, const hb_axes *axes) {
  const double base = hb_dot_d(placed[0].slice->position, axes->of[2]);
  for (int64_t index = 0; index < count; ++index) {
    placed[index].height = hb_dot_d(placed[index].slice->position, axes->of[2]) - base;
    placed[index].key = 0;
  }
  hb_sort_placed(placed, count);
}

hb_status hb_sorted_gaps(hb_context *context, const hb_placed *placed, int64_t count,
                         double **gaps) {
  HB_SCRATCH(context, HB_MEMORY_HOST, *gaps, count - 1);
  for (int64_t index = 0; index + 1 < count; ++index) {
    (*gaps)[index] = hb_gap(placed, index);
  }
  qsort(*gaps, (size_t)(count - 1), sizeof **gaps, compare_numbers);
  return HB_OK;
}

double hb_last_place(double number) {
  double scale = 1;
  for (int places = 1; places <= 5; ++places) {
    scale *= 10;
    if (fabs(number * scale - round(number * scale)) < 1e-6) {
      return 1 / scale;
    }
  }
  return 0;
}

// A coordinate that never changes says nothing of its rounding, and adds none.
double hb_rounding_along(const hb_placed *placed, int64_t count, const double direction[3]) {
  double rounding = 0;
  for (int axis = 0; axis < 3; ++axis) {
    double place = 1;
    bool changes = false;
    for (int64_t index = 0; index < count; ++index) {
      const double coordinate = placed[index].slice->position[axis];
      const double own = hb_last_place(coordinate);
      place = HB_MIN(place, own);
      changes = changes || coordinate != placed[0].slice->position[axis];
    }
    rounding += changes ? place * fabs(direction[axis]) : 0;
  }
  return rounding;
}
