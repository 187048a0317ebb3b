// Choosing a handle's elements, and taking hold of them.
#include "chainmail/ball.h"
#include "chainmail/steps.h"

// How far off the tissue a point may be, in voxels along each axis.
#define SNAP_VOXELS 2

static bool in_ball(const hb_body *body, int64_t index, const void *ball) {
  double place[3];
  hb_place_of(&body->lattice, index, place);
  return hb_ball_holds(ball, place);
}

static bool any_element(const hb_body *body, int64_t index, const void *data) {
  (void)body;
  (void)index;
  (void)data;
  return true;
}

// Lists the one movable element nearest the ball's centre.
static hb_status snap(hb_body *body, const hb_handle *handle, const hb_ball *ball,
                      int64_t **indices, int64_t *count) {
  hb_box box;
  for (int axis = 0; axis < 3; ++axis) {
    const double voxel = floor(ball->centre[axis] + 0.5);
    const double size = body->lattice.size[axis];
    box.first[axis] = (int)fmin(fmax(voxel - SNAP_VOXELS, 0), size);
    box.last[axis] = (int)fmin(fmax(voxel + SNAP_VOXELS, -1), size - 1);
  }
  HB_TRY(hb_list_elements(body, &box, false, any_element, NULL, indices, count));
  if (*count == 0) {
    HB_TRY(hb_list_elements(body, &box, true, any_element, NULL, indices, count));
    return HB_FAIL(body->context, HB_ERROR_DATA, "the handle at (%g, %g, %g) LPS is %s",
                   handle->point[0], handle->point[1], handle->point[2],
                   *count > 0 ? "inside fixed tissue, which cannot move"
                              : "more than two voxels from any tissue");
  }
  double least = HUGE_VAL;
  for (int64_t i = 0; i < *count; ++i) {
    double place[3];
    hb_place_of(&body->lattice, (*indices)[i], place);
    const double distance = hb_ball_distance2(ball, place);
    if (distance < least) {
      least = distance;
      (*indices)[0] = (*indices)[i];
    }
  }
  *count = 1;
  return HB_OK;
}

static hb_status list_around_point(hb_body *body, const hb_handle *handle, int64_t **indices,
                                   int64_t *count) {
  const double *point = handle->point;
  if (!isfinite(point[0]) || !isfinite(point[1]) || !isfinite(point[2]) ||
      !isfinite(handle->radius) || handle->radius < 0) {
    return HB_FAIL(
        body->context, HB_ERROR_ARGUMENT,
        "a handle needs a finite point and a radius of 0 or more, not (%g, %g, %g) and %g",
        point[0], point[1], point[2], handle->radius);
  }
  double centre[3];
  hb_grid_to_index(&body->grid, point, centre);
  const hb_ball ball = hb_ball_at(body, centre, handle->radius);
  HB_TRY(hb_list_elements(body, &ball.box, false, in_ball, &ball, indices, count));
  return *count > 0 ? HB_OK : snap(body, handle, &ball, indices, count);
}

static hb_status hold(hb_body *body, const hb_handle *given, int *number) {
  hb_context *context = body->context;
  if (given == NULL || number == NULL) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "the handle or the place for its number is null");
  }
  hb_handle handle = hb_handle_defaults();
  HB_TRY(hb_load_options(context, &handle, given));
  int unused = 0;
  while (unused < HB_MAX_HANDLES && body->pieces[unused].count > 0) {
    ++unused;
  }
  if (unused == HB_MAX_HANDLES) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "a body takes at most %d handles", HB_MAX_HANDLES);
  }
  HB_TRY(hb_resume(context, body->memory));
  int64_t *indices = NULL;
  int64_t count = 0;
  HB_TRY(list_around_point(body, &handle, &indices, &count));
  hb_piece *piece = &body->pieces[unused];
  HB_TRY(hb_make_piece(body, indices, count, piece));
  *number = unused;
  hb_mark_held_step step = {body->lattice.elements, piece->indices, HB_HELD};
  return HB_MAP(context, body->memory, hb_mark_held, count, &step);
}

hb_status hb_body_hold(hb_body *body, const hb_handle *handle, int *number) {
  HB_CALL(hb_body_context(body), hold(body, handle, number));
}
