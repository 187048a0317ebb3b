#include "planes/slabs.h"

#include "math/geometry.h"

#include <stdlib.h>

// The share of a step by which a rounded position may miss its slice.
static const double rounding = 0.2;

// A gap of more steps than this has room for a slice that was left out.
static const double widest_step = 1.5;

enum { LONG_RUN = 4, MOST_FINE_SLICES = 2048 };

static int by_depth(const void *one, const void *other) {
  const hb_drawing *a = one;
  const hb_drawing *b = other;
  return a->depth != b->depth ? (a->depth < b->depth ? -1 : 1)
                              : (a->number > b->number) - (a->number < b->number);
}

static bool is_near(double value, double other) { return fabs(value - other) <= rounding * other; }

// The one after a plane; 0 where there is none.
static double gap_at(const hb_plane_stack *stack, int64_t at) {
  return at < 0 || at + 1 >= stack->count ? 0 : stack->slabs[at + 1].depth - stack->slabs[at].depth;
}

hb_status hb_find_planes(hb_context *context, hb_drawing *drawings, int64_t count, double tolerance,
                         hb_plane_stack *stack) {
  HB_SCRATCH(context, HB_MEMORY_HOST, stack->slabs, count);
  qsort(drawings, (size_t)count, sizeof *drawings, by_depth);
  stack->count = 0;
  for (const hb_drawing *first = drawings, *end = first; first < drawings + count; first = end) {
    while (end < drawings + count && end->depth - first->depth <= tolerance) {
      ++end;
    }
    stack->slabs[stack->count++] = (hb_plane_slab){
        (first->depth + end[-1].depth) / 2, HB_MAX(first->thickness, 0), 0, 0, first, end};
  }
  double least = INFINITY;
  for (int64_t at = 0; at + 1 < stack->count; ++at) {
    least = HB_MIN(least, gap_at(stack, at));
  }
  double sum = 0;
  stack->least_gap_count = 0;
  for (int64_t at = 0; at + 1 < stack->count; ++at) {
    if (is_near(least, gap_at(stack, at))) {
      sum += gap_at(stack, at);
      ++stack->least_gap_count;
    }
  }
  stack->least_gap = sum / (double)HB_MAX(stack->least_gap_count, 1);
  return HB_OK;
}

void hb_slice_normal(const hb_grid *grid, int axis, double normal[3]) {
  const hb_affine map = hb_affine_of(grid);
  const hb_affine inverse = hb_affine_inverse(&map);
  for (int row = 0; row < 3; ++row) {
    normal[row] = inverse.linear[axis][row] / hb_length_d(inverse.linear[axis]);
  }
}

bool hb_are_parallel(const double one[3], const double other[3]) {
  return fabs(hb_dot_d(one, other)) > 0.99999; // a quarter of a degree
}

double hb_depth_bias(const hb_grid *grid) {
  return 0.0113 * HB_MIN(grid->spacing[0], HB_MIN(grid->spacing[1], grid->spacing[2]));
}

// The change of depth with a step along one of a grid's axes.
static double depth_step(const hb_grid *grid, int axis, const double normal[3]) {
  const double *d = grid->direction + axis;
  return grid->spacing[axis] * (d[0] * normal[0] + d[3] * normal[1] + d[6] * normal[2]);
}

// The scan's slices, by depth. There are none if they lie across the planes.
static hb_status list_slices(hb_context *context, const hb_backdrop *scan, const double normal[3],
                             hb_drawing **slices, int64_t *count) {
  for (int axis = 0; axis < 3; ++axis) {
    double own[3];
    hb_slice_normal(&scan->grid, axis, own);
    if (hb_are_parallel(own, normal)) {
      const bool is_listed = axis == 2 && scan->slices != NULL && scan->slice_count > 1;
      *count = is_listed ? scan->slice_count : scan->grid.size[axis];
      HB_SCRATCH(context, HB_MEMORY_HOST, *slices, *count);
      for (int64_t at = 0; at < *count; ++at) {
        const double depth = is_listed ? hb_dot_d(scan->slices + 3 * at, normal)
                                       : hb_dot_d(scan->grid.origin, normal) +
                                             (double)at * depth_step(&scan->grid, axis, normal);
        (*slices)[at] = (hb_drawing){depth, 0, at};
      }
      qsort(*slices, (size_t)*count, sizeof **slices, by_depth);
      break;
    }
  }
  return HB_OK;
}

// Gives each plane the slab of the slice that it lies on; false if one lies on none. Two planes on
// neighbouring slices show that the stack is the scan's, and not a coarser one.
static bool place_on_slices(const hb_drawing *slices, int64_t count, hb_plane_stack *stack,
                            bool *has_neighbours) {
  int64_t at = 0;
  for (int64_t number = 0; number < stack->count && count > 1; ++number) {
    hb_plane_slab *slab = &stack->slabs[number];
    const int64_t before = at;
    while (at + 1 < count && slices[at].depth + slices[at + 1].depth < 2 * slab->depth) {
      ++at;
    }
    const double depth = slices[at].depth;
    slab->low = at > 0 ? (slices[at - 1].depth + depth) / 2 : (3 * depth - slices[1].depth) / 2;
    slab->high = at + 1 < count ? (depth + slices[at + 1].depth) / 2 : 2 * depth - slab->low;
    if (fabs(slab->depth - depth) > rounding * (slab->high - slab->low)) {
      return false;
    }
    *has_neighbours = *has_neighbours || (number > 0 && at == before + 1);
  }
  return count > 1;
}

static bool divides_gaps(const hb_plane_stack *stack, double step) {
  for (int64_t at = 0; at + 1 < stack->count && step > 0; ++at) {
    const double steps = gap_at(stack, at) / step;
    if (steps < 0.5 || fabs(steps - round(steps)) > rounding) {
      return false;
    }
  }
  return step > 0;
}

static bool is_in_run(const hb_plane_stack *stack, int64_t at) {
  int length = 1;
  for (int way = -1; way <= 1; way += 2) {
    for (int64_t next = at + way;
         length < LONG_RUN && is_near(gap_at(stack, next), gap_at(stack, at)); next += way) {
      ++length;
    }
  }
  return length == LONG_RUN;
}

// Whether the planes on both sides of a gap are neighbours in their stack.
static bool is_joined(const hb_plane_stack *stack, int64_t at, double step, bool is_even,
                      bool joins_runs) {
  const double gap = gap_at(stack, at);
  if (gap == 0 || gap <= widest_step * step) {
    return gap > 0;
  }
  const double thickness = (stack->slabs[at].thickness + stack->slabs[at + 1].thickness) / 2;
  bool thickness_varies = false;
  for (int64_t other = 1; other < stack->count && thickness > 0 && !thickness_varies; ++other) {
    thickness_varies = !is_near(stack->slabs[other].thickness, stack->slabs[0].thickness);
  }
  if (thickness_varies) {
    return gap <= widest_step * thickness;
  }
  if (!is_even) {
    return gap <= widest_step * HB_MAX(gap_at(stack, at - 1), gap_at(stack, at + 1));
  }
  return joins_runs && is_in_run(stack, at);
}

static void place_by_step(hb_plane_stack *stack, double step, bool joins_runs) {
  const bool is_even = divides_gaps(stack, step);
  bool below = false;
  for (int64_t at = 0; at < stack->count; ++at) {
    hb_plane_slab *slab = &stack->slabs[at];
    const bool above = is_joined(stack, at, step, is_even, joins_runs);
    const double up = above ? gap_at(stack, at) : below ? gap_at(stack, at - 1) : step;
    slab->low = below ? slab[-1].high : slab->depth - up / 2;
    slab->high = slab->depth + up / 2;
    if (at > 0 && slab->low < slab[-1].high) {
      slab->low = slab[-1].high = (slab[-1].depth + slab->depth) / 2;
    }
    below = above;
  }
}

// The step that the planes show, or that was stated with them; or 0.
static double own_step(const hb_plane_stack *stack, const hb_step_hints *hints) {
  const double thickness = stack->slabs[0].thickness;
  if (stack->least_gap_count < 3 && divides_gaps(stack, thickness)) {
    return thickness;
  }
  if (stack->least_gap_count > 1) {
    return stack->least_gap;
  }
  return stack->count > 1 ? HB_MIN(hints->usual, stack->least_gap) : hints->usual;
}

hb_status hb_find_slabs(hb_context *context, const hb_backdrop *scan, const hb_step_hints *hints,
                        hb_plane_stack *stack) {
  hb_drawing *slices = NULL;
  int64_t count = 0;
  if (scan != NULL) {
    HB_TRY(list_slices(context, scan, stack->normal, &slices, &count));
  }
  bool has_neighbours = false;
  const bool is_on_slices = place_on_slices(slices, count, stack, &has_neighbours);
  hb_release(context, slices);

  // Some tools state the step of the scan that they resampled.
  const bool is_belied =
      stack->least_gap_count >= 3 && is_near(stack->slabs[0].thickness, stack->least_gap);
  const bool is_stated = !is_belied && divides_gaps(stack, hints->stated);
  double step = is_stated ? hints->stated : own_step(stack, hints);
  const hb_plane_slab *first = stack->slabs;
  const bool is_as_thick = is_on_slices && is_near(first->thickness, first->high - first->low);
  if (is_on_slices &&
      (has_neighbours || step == 0 || ((scan->is_source || is_as_thick) && !is_stated))) {
    return HB_OK;
  }
  const double thickness = first->thickness;
  if (!is_on_slices && !is_stated && stack->count > 1 &&
      (step == 0 || (thickness > 0 && step > widest_step * thickness))) {
    hb_warn(context,
            "planes %.4g mm apart are taken for neighbours: if there are empty slices between "
            "them, give their scan",
            stack->least_gap);
  }
  step = step > 0 ? step : stack->count > 1 ? stack->least_gap : hints->last_resort;
  if (step == 0) {
    if (scan == NULL) {
      return HB_FAIL(context, HB_ERROR_DATA,
                     "all is drawn on one plane, whose thickness only its scan can tell");
    }
    for (int axis = 0; axis < 3; ++axis) {
      step = HB_MAX(step, fabs(depth_step(&scan->grid, axis, stack->normal)));
    }
  }
  place_by_step(stack, step, hints->joins_runs);
  return HB_OK;
}

bool hb_slabs_are_even(const hb_plane_stack *stack, double *step) {
  double mean = 0;
  double thinnest = INFINITY;
  for (int64_t at = 0; at < stack->count; ++at) {
    const double width = stack->slabs[at].high - stack->slabs[at].low;
    mean += width / (double)stack->count;
    thinnest = HB_MIN(thinnest, width);
  }
  double steps = 0;
  for (int64_t at = 0; at + 1 < stack->count; ++at) {
    steps += round(gap_at(stack, at) / mean);
  }
  const double span = stack->slabs[stack->count - 1].depth - stack->slabs[0].depth;
  *step = steps > 0 ? span / steps : mean;
  for (int64_t at = 0; at < stack->count; ++at) {
    const hb_plane_slab *slab = &stack->slabs[at];
    const double place = (slab->depth - stack->slabs[0].depth) / *step;
    if (fabs(place - round(place)) > rounding || !is_near(slab->high - slab->low, *step)) {
      *step = HB_MAX(thinnest / 3, span / MOST_FINE_SLICES);
      return false;
    }
  }
  return true;
}
