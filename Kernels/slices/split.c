// A series is first sorted into families of one size, spacing and orientation. The weightiest is
// the scan. Another is a second stack, or strays such as a localiser.
#include "math/vector.h"
#include "slices/phases.h"
#include "slices/steps.h"

// Fewer slices than this, beside a stack, are strays.
enum { LEAST_STACK = 3 };

// A slice counts for so many that are marked as no part of a scan.
enum { SCAN_WEIGHT = 4 };

typedef struct family {
  hb_placed *placed;
  int64_t count;
} family;

static bool is_aside(const family *one) { return one->placed->slice->is_aside; }

static int64_t weight_of(const family *one) {
  return one->count * (is_aside(one) ? 1 : SCAN_WEIGHT);
}

static int64_t find_families(hb_placed *placed, int64_t count, family *families) {
  int64_t found = 0;
  for (int64_t first = 0, end = 0; first < count; first = end) {
    const hb_slice *head = placed[first].slice;
    for (int64_t index = end = first + 1; index < count; ++index) {
      const hb_placed other = placed[index];
      if (other.slice->is_aside == head->is_aside && hb_slices_alike(head, other.slice)) {
        placed[index] = placed[end];
        placed[end++] = other;
      }
    }
    const hb_axes axes = hb_axes_of(head);
    hb_place(placed + first, end - first, &axes);
    families[found++] = (family){placed + first, end - first};
  }
  return found;
}

// A twentieth of the step that makes up most of the stack's length. The slices' thickness bounds
// it, should that step be a hole.
static hb_status find_near(hb_context *context, const family *one, double *near) {
  const hb_slice *slice = one->placed->slice;
  const double pixel = HB_MAX(slice->spacing[0], slice->spacing[1]);
  double step = 0;
  if (one->count > 1) {
    double *gaps = NULL;
    HB_TRY(hb_sorted_gaps(context, one->placed, one->count, &gaps));
    double left = (one->placed[one->count - 1].height - one->placed[0].height) / 2;
    for (int64_t index = 0; left > 0 && index + 1 < one->count; ++index) {
      left -= step = gaps[index];
    }
    hb_release(context, gaps);
  }
  step = HB_MIN(step, slice->thickness > 0 ? slice->thickness : 2 * pixel);
  *near = HB_MAX(0.05 * step, 0.005 * pixel);
  return HB_OK;
}

static hb_status check_phase(hb_context *context, hb_placed *placed, int64_t count) {
  const hb_axes axes = hb_axes_of(placed->slice);
  const double rounding = hb_rounding_along(placed, count, axes.of[2]);
  return count < 2 || hb_even_step(placed, count, rounding) > 0
             ? HB_OK
             : hb_check_whole(context, placed, count, rounding);
}

// Numbers a family's phases anew from `phase`, without the lone slices that lie beside a stack.
static hb_status settle_phases(hb_context *context, hb_phasing *phasing, const family *one,
                               int64_t phase) {
  const bool has_stack = one->count >= LEAST_STACK + phasing->count - phase - 1;
  hb_placed *placed = one->placed;
  for (int64_t index = 0; index < one->count; ++index) {
    placed[index].key = (double)phasing->phases[placed[index].slice - phasing->slices];
  }
  hb_sort_placed(placed, one->count);
  for (int64_t first = 0, end = 0; first < one->count; first = end) {
    end = hb_end_of_key(placed, one->count, first);
    if (placed[first].key < 0) {
      continue;
    }
    if (phasing->is_guess) {
      HB_TRY(check_phase(context, placed + first, end - first));
    }
    const int64_t own = has_stack && end - first == 1 ? HB_SLICE_STRAY : phase++;
    for (int64_t index = first; index < end; ++index) {
      phasing->phases[placed[index].slice - phasing->slices] = own;
    }
  }
  phasing->count = phase;
  return HB_OK;
}

static hb_status add_family(hb_context *context, hb_phasing *phasing, const family *one) {
  const int64_t first_phase = phasing->count;
  phasing->is_guess = false;
  HB_TRY(find_near(context, one, &phasing->near));
  HB_TRY(hb_find_phases(context, phasing, one->placed, one->count));
  return settle_phases(context, phasing, one, first_phase);
}

// Whether a family carries on from the scan's end, as with another field of view.
static bool continues(const family *scan, const family *other) {
  const hb_axes axes = hb_axes_of(scan->placed->slice);
  const double bottom = hb_dot_d(scan->placed[0].slice->position, axes.of[2]);
  const double top = hb_dot_d(scan->placed[scan->count - 1].slice->position, axes.of[2]);
  const double middle = hb_dot_d(other->placed[other->count / 2].slice->position, axes.of[2]);
  return hb_slices_parallel(scan->placed->slice, other->placed->slice) &&
         (middle < bottom || middle > top);
}

static hb_status split(hb_context *context, const hb_slice *slices, int64_t count, int64_t *phases,
                       int64_t *phase_count) {
  HB_TRY(hb_slices_check(context, slices, count));
  if (phases == NULL || phase_count == NULL) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "there is no place for the phases");
  }
  hb_placed *placed = NULL;
  family *families = NULL;
  HB_SCRATCH(context, HB_MEMORY_HOST, placed, count);
  HB_SCRATCH(context, HB_MEMORY_HOST, families, count);
  for (int64_t index = 0; index < count; ++index) {
    placed[index].slice = &slices[index];
    phases[index] = HB_SLICE_STRAY;
  }
  const family *end = families + find_families(placed, count, families);
  const family *scan = families;
  for (const family *other = families; other < end; ++other) {
    scan = weight_of(other) > weight_of(scan) ? other : scan;
  }
  int64_t strays = 0;
  for (const family *other = families; other < end; ++other) {
    if (other == scan || (is_aside(other) && !is_aside(scan))) {
      continue;
    }
    strays += other->count < LEAST_STACK ? other->count : 0;
    if (strays >= scan->count || (other->count > 1 && continues(scan, other))) {
      return HB_FAIL(context, HB_ERROR_DATA,
                     "%s and %s differ in size, spacing or orientation, though they are of one "
                     "series",
                     scan->placed->slice->name, other->placed->slice->name);
    }
  }
  hb_phasing phasing = {slices, phases, 0, 0, false};
  HB_TRY(add_family(context, &phasing, scan));
  for (const family *other = families; other < end; ++other) {
    if (other != scan && other->count >= LEAST_STACK && is_aside(other) == is_aside(scan)) {
      HB_TRY(add_family(context, &phasing, other));
    }
  }
  *phase_count = phasing.count;
  return HB_OK;
}

hb_status hb_slices_split(hb_context *context, const hb_slice *slices, int64_t count,
                          int64_t *phases, int64_t *phase_count) {
  return HB_CALL(context, split(context, slices, count, phases, phase_count));
}
