// The grid of a stack has the slices' own rows and columns, and their normal. A tilted gantry
// shifts each slice within its plane, so the grid is widened to hold them all.
#include "slices/stack.h"

#include "math/elementary.h"
#include "math/vector.h"
#include "slices/steps.h"

// A shift of less than this many pixels is not worth the blur of resampling.
static const double least_shift = 0.25;

// The tangent of a tilt that no gantry has.
static const double steepest = 3;

// How far the rounding of the orientation can turn the normal, in radians. That of a slice along
// the patient's axes is exact.
static double turn_by_rounding(const hb_slice *slice) {
  double place = 0.01;
  bool is_oblique = false;
  for (int index = 0; index < 6; ++index) {
    const double own = hb_last_place(slice->orientation[index]);
    place = HB_MIN(place, own);
    is_oblique = is_oblique || slice->orientation[index] != round(slice->orientation[index]);
  }
  return is_oblique ? 1.25 * place : 0;
}

static void offset_between(const hb_slice *from, const hb_slice *to, double offset[3]) {
  for (int axis = 0; axis < 3; ++axis) {
    offset[axis] = to->position[axis] - from->position[axis];
  }
}

// Whether any slice lies to the side of the first.
static bool is_shifted(const hb_placed *placed, int64_t count, const hb_axes *axes) {
  for (int axis = 0; axis < 2; ++axis) {
    const double rounding = hb_rounding_along(placed, count, axes->of[axis]);
    const double pixel = placed[0].slice->spacing[axis];
    const double allowed = HB_MAX(least_shift * pixel, HB_MIN(1.001 * rounding, pixel));
    for (int64_t index = 1; index < count; ++index) {
      double offset[3];
      offset_between(placed[0].slice, placed[index].slice, offset);
      if (fabs(hb_dot_d(offset, axes->of[axis])) > allowed) {
        return true;
      }
    }
  }
  return false;
}

// The axes whose normal is the slices' path.
static hb_axes axes_along(const hb_slice *slice, const double path[3]) {
  hb_slice upright = *slice;
  for (int axis = 0; axis < 2; ++axis) {
    double *direction = upright.orientation + 3 * axis;
    hb_add_scaled_d(direction, path, -hb_dot_d(direction, path) / hb_squared_length_d(path));
  }
  return hb_axes_of(&upright);
}

// Sorts the slices, and finds their axes and their tilt.
static hb_status find_axes(hb_context *context, hb_placed *placed, int64_t count, hb_axes *axes,
                           bool *shifted, double *tilt) {
  *axes = hb_axes_of(placed[0].slice);
  hb_place(placed, count, axes);
  for (int64_t index = 0; index + 1 < count; ++index) {
    const hb_slice *one = placed[index].slice;
    const hb_slice *next = placed[index + 1].slice;
    if (hb_gap(placed, index) <= 0 || one->size[0] != next->size[0] ||
        one->size[1] != next->size[1]) {
      return HB_FAIL(context, HB_ERROR_DATA, "%s and %s are not of one phase", one->name,
                     next->name);
    }
  }
  *shifted = is_shifted(placed, count, axes);
  if (!*shifted) {
    return HB_OK;
  }
  double path[3];
  offset_between(placed[0].slice, placed[count - 1].slice, path);
  const double slope = hb_hypot(hb_dot_d(path, axes->of[0]), hb_dot_d(path, axes->of[1]), 0) /
                       hb_dot_d(path, axes->of[2]);
  if (slope <= turn_by_rounding(placed[0].slice)) {
    *axes = axes_along(placed[0].slice, path);
    hb_place(placed, count, axes);
    *shifted = is_shifted(placed, count, axes);
  }
  *tilt = *shifted ? hb_angle(slope, 1) * 180 / HB_PI : 0;
  return HB_OK;
}

// Widens the grid along a row or a column, by whole pixels, so the first slice stays as it is.
static hb_status widen(hb_context *context, hb_stack_plan *plan, int64_t count, const hb_axes *axes,
                       int axis) {
  hb_grid *grid = &plan->stack.grid;
  const hb_placed *placed = plan->placed;
  const double reach = steepest * (placed[count - 1].height - placed[0].height) +
                       grid->spacing[axis] * (double)grid->size[axis];
  double least = 0;
  double most = 0;
  for (int64_t index = 0; index < count; ++index) {
    double offset[3];
    offset_between(placed[0].slice, placed[index].slice, offset);
    const double shift = hb_dot_d(offset, axes->of[axis]);
    if (fabs(shift) > reach || fabs(shift) > 1e9 * grid->spacing[axis]) {
      return HB_FAIL(context, HB_ERROR_DATA,
                     "%s lies %.4g mm to the side of %s, which no gantry's tilt explains",
                     placed[index].slice->name, fabs(shift), placed[0].slice->name);
    }
    const double pixels = shift / grid->spacing[axis];
    plan->corners[index][axis] = fabs(pixels - round(pixels)) < 1e-3 ? round(pixels) : pixels;
    least = HB_MIN(least, round(pixels));
    most = HB_MAX(most, round(pixels));
  }
  for (int64_t index = 0; index < count; ++index) {
    plan->corners[index][axis] -= least;
  }
  grid->size[axis] += (int64_t)(most - least);
  hb_add_scaled_d(grid->origin, axes->of[axis], least * grid->spacing[axis]);
  return HB_OK;
}

static hb_status choose_steps(hb_context *context, hb_stack_plan *plan, int64_t count,
                              const hb_axes *axes) {
  hb_grid *grid = &plan->stack.grid;
  const hb_placed *placed = plan->placed;
  const double rounding = hb_rounding_along(placed, count, axes->of[2]);
  grid->spacing[2] = hb_even_step(placed, count, rounding);
  plan->stack.is_uneven = grid->spacing[2] == 0;
  if (!plan->stack.is_uneven) {
    return HB_OK;
  }
  HB_TRY(hb_check_whole(context, placed, count, rounding));
  double anchor = 0;
  HB_TRY(hb_fine_step(context, placed, count, rounding, &grid->spacing[2], &anchor));
  const double step = grid->spacing[2];
  const double bottom = anchor - step * round((anchor - placed[0].height) / step);
  for (int64_t index = 0; index < count; ++index) {
    const double level = (placed[index].height - bottom) / step;
    plan->corners[index][2] = fabs(level - round(level)) < 1e-4 ? round(level) : level;
  }
  grid->size[2] = (int64_t)round(plan->corners[count - 1][2]) + 1;
  hb_add_scaled_d(grid->origin, axes->of[2], bottom - placed[0].height);
  return HB_OK;
}

hb_status hb_plan_stack(hb_context *context, const hb_slice *slices, int64_t count,
                        hb_stack_plan *plan) {
  HB_TRY(hb_slices_check(context, slices, count));
  *plan = (hb_stack_plan){0};
  HB_SCRATCH(context, HB_MEMORY_HOST, plan->placed, count);
  HB_SCRATCH(context, HB_MEMORY_HOST, plan->corners, count);
  for (int64_t index = 0; index < count; ++index) {
    plan->placed[index].slice = &slices[index];
    plan->corners[index][0] = plan->corners[index][1] = 0;
    plan->corners[index][2] = (double)index;
  }
  hb_axes axes;
  bool shifted = false;
  HB_TRY(find_axes(context, plan->placed, count, &axes, &shifted, &plan->stack.tilt));

  const hb_slice *first = plan->placed[0].slice;
  const double stated = first->step > 0 ? first->step : first->thickness;
  hb_grid *grid = &plan->stack.grid;
  *grid = hb_grid_make(first->size[0], first->size[1], count);
  for (int axis = 0; axis < 3; ++axis) {
    grid->origin[axis] = first->position[axis];
    grid->spacing[axis] = axis < 2 ? first->spacing[axis] : stated > 0 ? stated : 1;
    for (int row = 0; row < 3; ++row) {
      grid->direction[3 * row + axis] = axes.of[axis][row] + 0.0; // with no negative zero
    }
  }
  for (int axis = 0; shifted && axis < 2; ++axis) {
    HB_TRY(widen(context, plan, count, &axes, axis));
  }
  if (count > 1) {
    HB_TRY(choose_steps(context, plan, count, &axes));
  }
  plan->stack.is_regular = !shifted && !plan->stack.is_uneven;
  return HB_OK;
}

static hb_status stack_slices(hb_context *context, const hb_slice *slices, int64_t count,
                              int64_t *order, hb_stack *stack) {
  if (order == NULL || stack == NULL) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "there is no place for the order or the stack");
  }
  hb_stack_plan plan;
  HB_TRY(hb_plan_stack(context, slices, count, &plan));
  for (int64_t index = 0; index < count; ++index) {
    order[index] = plan.placed[index].slice - slices;
  }
  *stack = plan.stack;
  return HB_OK;
}

hb_status hb_slices_stack(hb_context *context, const hb_slice *slices, int64_t count,
                          int64_t *order, hb_stack *stack) {
  return HB_CALL(context, stack_slices(context, slices, count, order, stack));
}
