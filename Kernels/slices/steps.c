// A deliberate change of step lasts, or comes with a change of thickness. A hole is a wide gap
// between equal narrow ones, or one across which the slices' numbers jump in proportion.
#include "slices/steps.h"

#include <math.h>

// How far a slice may lie from its place on an even grid, in steps.
static const double even_tolerance = 0.05;

// One missing slice doubles a gap.
static const double least_hole = 1.75;

// So wide a gap is a hole whatever the steps beside it.
static const double certain_hole = 4;

// The most that a grid is made finer for one narrow gap, and the most slices it has for each given.
static const double most_refinement = 4;
static const double most_growth = 16;

static bool same_step(double one, double other, double rounding) {
  const double less = HB_MIN(one, other);
  return fabs(one - other) <= HB_MAX(even_tolerance * less, HB_MIN(1.001 * rounding, less / 2));
}

// The width of the band, about a line of this step, that holds every slice.
static double scatter_about(const hb_placed *placed, int64_t count, double step) {
  double least = 0;
  double most = 0;
  for (int64_t index = 1; index < count; ++index) {
    const double off = placed[index].height - placed[0].height - step * (double)index;
    least = HB_MIN(least, off);
    most = HB_MAX(most, off);
  }
  return most - least;
}

// By least squares.
static double fitted_step(const hb_placed *placed, int64_t count) {
  double moment = 0;
  double inertia = 0;
  for (int64_t index = 0; index < count; ++index) {
    const double arm = (double)index - (double)(count - 1) / 2;
    moment += arm * (placed[index].height - placed[0].height);
    inertia += arm * arm;
  }
  return moment / inertia;
}

double hb_even_step(const hb_placed *placed, int64_t count, double rounding) {
  const double mean = (placed[count - 1].height - placed[0].height) / (double)(count - 1);
  if (scatter_about(placed, count, mean) <= 1e-6 * mean) {
    return mean;
  }
  double narrowest = INFINITY;
  double widest = 0;
  bool are_whole = true;
  for (int64_t index = 0; index + 1 < count; ++index) {
    narrowest = HB_MIN(narrowest, hb_gap(placed, index));
    widest = HB_MAX(widest, hb_gap(placed, index));
    are_whole = are_whole && hb_gap(placed, index) == round(hb_gap(placed, index));
  }
  // A stated step is not rounded as the positions are. If it is the narrowest gap, the wider ones
  // are holes. Only it can show that positions are rounded to whole millimetres.
  const double band = 1.001 * (are_whole && widest == narrowest + 1 ? 1 : rounding);
  const double stated[2] = {placed[0].slice->step, placed[0].slice->thickness};
  for (int which = 0; which < 2; ++which) {
    if (stated[which] > 1.001 * narrowest && stated[which] < widest &&
        scatter_about(placed, count, stated[which]) < band) {
      return stated[which];
    }
  }
  const double step = fitted_step(placed, count);
  const double slack = HB_MAX(2 * even_tolerance * step, 1.5 * rounding);
  return widest < least_hole * narrowest && scatter_about(placed, count, step) <= slack ? step : 0;
}

// What neighbours' numbers differ by, or 0 if they do not follow the slices' order.
static double stride_of(const hb_placed *placed, int64_t count) {
  int64_t rises = 0;
  double stride = INFINITY;
  for (int64_t index = 0; index + 1 < count; ++index) {
    const hb_slice *slice = placed[index].slice;
    const hb_slice *next = placed[index + 1].slice;
    if (!slice->has_number || !next->has_number || slice->number == next->number) {
      return 0;
    }
    rises += next->number > slice->number;
    stride = HB_MIN(stride, fabs((double)next->number - (double)slice->number));
  }
  // Slabs may each be numbered anew, or the other way.
  return 4 * HB_MIN(rises, count - 1 - rises) <= count ? stride : 0;
}

typedef struct stack_gaps {
  const hb_placed *placed;
  int64_t count; // of gaps
  double rounding;
  double stride;
} stack_gaps;

// 0 beyond the ends.
static double gap_at(const stack_gaps *gaps, int64_t index) {
  return index >= 0 && index < gaps->count ? hb_gap(gaps->placed, index) : 0;
}

// How many strides the numbers take across a gap; 0 if they tell nothing.
static double strides_across(const stack_gaps *gaps, int64_t index) {
  const double jump =
      (double)gaps->placed[index + 1].slice->number - (double)gaps->placed[index].slice->number;
  return gaps->stride > 0 ? fabs(jump) / gaps->stride : 0;
}

static bool numbers_show_hole(const stack_gaps *gaps, int64_t index) {
  const double strides = strides_across(gaps, index);
  if (strides < 2) {
    return false;
  }
  const double before = gap_at(gaps, index > 0 ? index - 1 : index + 1);
  const double after = gap_at(gaps, index + 1 < gaps->count ? index + 1 : index - 1);
  const double each = gap_at(gaps, index) / strides;
  const double least = HB_MIN(before, after); // the lost slice may be where the step changes
  return gap_at(gaps, index) >= 1.2 * least && each >= 0.6 * least;
}

// Whether a slice at the gap is thicker than `step`'s slices, and thick enough to fill it.
static bool is_filled(const stack_gaps *gaps, int64_t index, int64_t narrow) {
  const hb_placed *placed = gaps->placed;
  const double thick = HB_MAX(placed[index].slice->thickness, placed[index + 1].slice->thickness);
  const double thin = HB_MIN(placed[narrow].slice->thickness, placed[narrow + 1].slice->thickness);
  return thick > 1.1 * thin && gap_at(gaps, index) <= 1.25 * thick;
}

// Whether the gap starts a run of wide ones, with one even step on each side that it has.
static bool steps_show_hole(const stack_gaps *gaps, int64_t first) {
  const int64_t narrow = first > 0 ? first - 1 : 1;
  const double step = gap_at(gaps, narrow);
  const double ratio = gap_at(gaps, first) / step;
  if (step == 0 || ratio < least_hole || is_filled(gaps, first, narrow)) {
    return false;
  }
  int64_t end = first + 1;
  while (gap_at(gaps, end) >= least_hole * step) {
    ++end;
  }
  const double after = gap_at(gaps, end);
  const bool is_counted = strides_across(gaps, first) == 1;
  if (after > 0 && end == first + 1 && gap_at(gaps, first) > certain_hole * HB_MAX(step, after) &&
      (!is_counted || ratio > 2 * certain_hole) &&
      gap_at(gaps, first) > 2 * gap_at(gaps, end + 1) &&
      gap_at(gaps, first) > 2 * gap_at(gaps, first - 2)) {
    return true;
  }
  const double further[2] = {gap_at(gaps, first - 2), gap_at(gaps, end + 1)};
  const bool is_even_around =
      (after == 0 || same_step(step, after, gaps->rounding)) &&
      (further[0] + further[1] == 0 || same_step(step, further[0], gaps->rounding) ||
       same_step(step, further[1], gaps->rounding));
  if (end > first + 1) {
    return is_even_around && after > 0 && !is_counted;
  }
  const bool is_multiple = same_step(gap_at(gaps, first) / round(ratio), step, gaps->rounding);
  return is_even_around && (is_multiple || !is_counted || ratio > certain_hole);
}

// Whether one slice is left between two holes of whole steps, of which one lacks a single slice.
// That is too short a run to be a change of step.
static bool starts_two_holes(const stack_gaps *gaps, int64_t first) {
  const int64_t narrow = first > 0 ? first - 1 : 2;
  const double step = gap_at(gaps, narrow);
  const double after = gap_at(gaps, first + 2);
  if (step == 0 || (after > 0 && !same_step(step, after, gaps->rounding))) {
    return false;
  }
  for (int64_t index = first; index < first + 2; ++index) {
    const double ratio = gap_at(gaps, index) / step;
    if (ratio < least_hole || is_filled(gaps, index, narrow) ||
        !same_step(gap_at(gaps, index) / round(ratio), step, gaps->rounding)) {
      return false;
    }
  }
  return HB_MIN(gap_at(gaps, first), gap_at(gaps, first + 1)) < 2.5 * step;
}

// The nearest gap that is narrower than a hole.
static double step_beside(const stack_gaps *gaps, int64_t hole) {
  for (int64_t away = 1; away < gaps->count; ++away) {
    for (int way = -1; way <= 1; way += 2) {
      const double gap = gap_at(gaps, hole + way * away);
      if (gap > 0 && gap < 0.9 * gap_at(gaps, hole)) {
        return gap;
      }
    }
  }
  return gap_at(gaps, hole > 0 ? hole - 1 : 1);
}

hb_status hb_check_whole(hb_context *context, const hb_placed *placed, int64_t count,
                         double rounding) {
  const stack_gaps gaps = {placed, count - 1, rounding, stride_of(placed, count)};
  for (int64_t index = 0; index < gaps.count; ++index) {
    if (numbers_show_hole(&gaps, index) || steps_show_hole(&gaps, index) ||
        starts_two_holes(&gaps, index)) {
      return HB_FAIL(context, HB_ERROR_DATA,
                     "slices are missing: %s and %s are %.4g mm apart, and others %.4g",
                     placed[index].slice->name, placed[index + 1].slice->name, gap_at(&gaps, index),
                     step_beside(&gaps, index));
    }
  }
  return HB_OK;
}

hb_status hb_fine_step(hb_context *context, const hb_placed *placed, int64_t count, double rounding,
                       double *step, double *anchor) {
  double *sorted = NULL;
  HB_TRY(hb_sorted_gaps(context, placed, count, &sorted));
  double base = INFINITY;
  *anchor = placed[0].height;
  for (int64_t first = 0, last = 1; last < count; first = last++) {
    while (last + 1 < count && same_step(hb_gap(placed, first), hb_gap(placed, last), rounding)) {
      ++last;
    }
    const double own = (placed[last].height - placed[first].height) / (double)(last - first);
    if (last - first > 1 && own < (1 - even_tolerance) * base) {
      base = own;
      *anchor = placed[first].height;
    }
  }
  base = isinf(base) ? sorted[(count - 1) / 2] : base;

  // A whole fraction of the run's step keeps its slices on the grid. A gap that is far narrower, or
  // narrower than a pixel, is only where two slabs meet.
  const double *pixel = placed[0].slice->spacing;
  const double narrowest = HB_MAX(base / most_refinement, HB_MIN(pixel[0], pixel[1]));
  int64_t index = 0;
  while (index + 2 < count && sorted[index] < 0.999 * narrowest) {
    ++index;
  }
  const double parts = round(base / sorted[index]);
  *step = sorted[index] >= 0.999 * narrowest && parts > 1 ? base / parts : base;
  const double length = placed[count - 1].height - placed[0].height;
  *step *= ceil(length / (*step * most_growth * (double)count));
  hb_release(context, sorted);
  return HB_OK;
}
