#include "views/cameras.h"

#include "math/elementary.h"
#include "math/vector.h"

#include <math.h>

// Two maps that are each right to half a pixel can differ by one, and a slope adds to that.
static const double slack_pixels = 2;

// Calibration files often give only four or five decimals.
static const double rotation_tolerance = 1e-3;

static bool all_finite(const double *values, int count) {
  bool finite = true;
  for (int at = 0; at < count; ++at) {
    finite = finite && isfinite(values[at]);
  }
  return finite;
}

static bool is_rotation(const double r[9]) {
  bool holds = hb_triple_product_d(r + 6, r, r + 3) > 0;
  for (int row = 0; row < 3; ++row) {
    for (int other = 0; other <= row; ++other) {
      holds = holds &&
              fabs(hb_dot_d(r + 3 * row, r + 3 * other) - (row == other)) <= rotation_tolerance;
    }
  }
  return holds;
}

hb_status hb_check_camera(hb_context *context, const hb_camera *camera, const char *name) {
  if (!all_finite(camera->focal, 2) || !all_finite(camera->centre, 2) ||
      !all_finite(camera->rotation, 9) || !all_finite(camera->translation, 3)) {
    return HB_FAIL(context, HB_ERROR_DATA, "%s has a value that is not finite", name);
  }
  if (camera->focal[0] <= 0 || camera->focal[1] <= 0) {
    return HB_FAIL(context, HB_ERROR_DATA, "%s has a focal length that is not positive", name);
  }
  if (!is_rotation(camera->rotation)) {
    return HB_FAIL(context, HB_ERROR_DATA,
                   "the rotation of %s is not orthonormal, or is a reflection", name);
  }
  return HB_OK;
}

hb_status hb_check_position(hb_context *context, double position) {
  return position >= 0 && position <= 1
             ? HB_OK
             : HB_FAIL(context, HB_ERROR_ARGUMENT, "a view's position must be from 0 to 1, not %g",
                       position);
}

// Where the camera stands in the scene.
static void find_eye(const hb_camera *camera, double eye[3]) {
  for (int axis = 0; axis < 3; ++axis) {
    const double *r = camera->rotation + axis;
    const double column[3] = {r[0], r[3], r[6]};
    eye[axis] = -hb_dot_d(column, camera->translation);
  }
}

static double distance_between(const hb_camera *a, const hb_camera *b) {
  double from[3];
  double to[3];
  find_eye(a, from);
  find_eye(b, to);
  return hb_hypot(to[0] - from[0], to[1] - from[1], to[2] - from[2]);
}

// The rotation from one camera's axes to another's.
static void find_turn(const hb_camera *from, const hb_camera *to, double turn[9]) {
  for (int at = 0; at < 9; ++at) {
    turn[at] = hb_dot_d(to->rotation + 3 * (at / 3), from->rotation + 3 * (at % 3));
  }
}

// Gives a rotation's angle, from 0 to pi. Each row of `products` is its quaternion times one of
// the quaternion's own parts, and the largest is the most exact.
static double find_axis(const double r[9], double axis[3]) {
  const double products[4][4] = {{1 + r[0] - r[4] - r[8], r[1] + r[3], r[2] + r[6], r[7] - r[5]},
                                 {r[1] + r[3], 1 - r[0] + r[4] - r[8], r[5] + r[7], r[2] - r[6]},
                                 {r[2] + r[6], r[5] + r[7], 1 - r[0] - r[4] + r[8], r[3] - r[1]},
                                 {r[7] - r[5], r[2] - r[6], r[3] - r[1], 1 + r[0] + r[4] + r[8]}};
  int best = 0;
  for (int row = 1; row < 4; ++row) {
    best = products[row][row] > products[best][best] ? row : best;
  }
  const double *quaternion = products[best];
  const double sine = hb_length_d(quaternion);
  for (int part = 0; part < 3; ++part) {
    axis[part] = sine > 0 ? quaternion[part] / copysign(sine, quaternion[3]) : 0;
  }
  return 2 * hb_angle(sine, fabs(quaternion[3]));
}

// Rodrigues' formula, on each column.
static void turn_about(const double axis[3], double angle, const double from[9], double to[9]) {
  for (int column = 0; column < 3; ++column) {
    const double v[3] = {from[column], from[3 + column], from[6 + column]};
    for (int row = 0; row < 3; ++row) {
      const int next = (row + 1) % 3;
      const int last = (row + 2) % 3;
      to[3 * row + column] = v[row] * hb_cos(angle) +
                             (axis[next] * v[last] - axis[last] * v[next]) * hb_sin(angle) +
                             axis[row] * hb_dot_d(axis, v) * (1 - hb_cos(angle));
    }
  }
}

static hb_camera camera_between(const hb_camera *left, const hb_camera *right, double position) {
  if (position == 0 || position == 1) {
    return position == 0 ? *left : *right;
  }
  hb_camera camera;
  for (int axis = 0; axis < 2; ++axis) {
    camera.focal[axis] = left->focal[axis] + position * (right->focal[axis] - left->focal[axis]);
    camera.centre[axis] =
        left->centre[axis] + position * (right->centre[axis] - left->centre[axis]);
  }
  double turn[9];
  double axis[3];
  find_turn(left, right, turn);
  const double angle = find_axis(turn, axis);
  turn_about(axis, position * angle, left->rotation, camera.rotation);
  double eye[3];
  double right_eye[3];
  find_eye(left, eye);
  find_eye(right, right_eye);
  for (int part = 0; part < 3; ++part) {
    eye[part] += position * (right_eye[part] - eye[part]);
  }
  for (int row = 0; row < 3; ++row) {
    camera.translation[row] = -hb_dot_d(camera.rotation + 3 * row, eye);
  }
  return camera;
}

static hb_status checked_between(hb_context *context, const hb_camera *left, const hb_camera *right,
                                 double position, hb_camera *between) {
  if (left == NULL || right == NULL || between == NULL) {
    return HB_FAIL(context, HB_ERROR_ARGUMENT, "a camera is null");
  }
  HB_TRY(hb_check_camera(context, left, "the left camera"));
  HB_TRY(hb_check_camera(context, right, "the right camera"));
  HB_TRY(hb_check_position(context, position));
  *between = camera_between(left, right, position);
  return HB_OK;
}

hb_status hb_camera_between(hb_context *context, const hb_camera *left, const hb_camera *right,
                            double position, hb_camera *between) {
  return HB_CALL(context, checked_between(context, left, right, position, between));
}

static hb_projection projection_between(const hb_camera *from, const hb_camera *to) {
  double turn[9];
  find_turn(from, to, turn);
  double rows[3][4]; // from a pixel and its nearness, to the other camera's axes
  for (int row = 0; row < 3; ++row) {
    const double *r = turn + 3 * row;
    rows[row][0] = r[0] / from->focal[0];
    rows[row][1] = r[1] / from->focal[1];
    rows[row][2] = r[2] - rows[row][0] * from->centre[0] - rows[row][1] * from->centre[1];
    rows[row][3] = to->translation[row] - hb_dot_d(r, from->translation);
  }
  hb_projection projection;
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 4; ++column) {
      const double value =
          row < 2 ? to->focal[row] * rows[row][column] + to->centre[row] * rows[2][column]
                  : rows[2][column];
      *(column < 3 ? &projection.turn[3 * row + column] : &projection.epipole[row]) = (float)value;
    }
  }
  projection.zoom = (float)fmax(to->focal[0] / from->focal[0], to->focal[1] / from->focal[1]);
  return projection;
}

static bool all_equal(const double *a, const double *b, int count) {
  bool equal = true;
  for (int at = 0; at < count; ++at) {
    equal = equal && a[at] == b[at];
  }
  return equal;
}

static bool same_camera(const hb_camera *a, const hb_camera *b) {
  return all_equal(a->focal, b->focal, 2) && all_equal(a->centre, b->centre, 2) &&
         all_equal(a->rotation, b->rotation, 9) && all_equal(a->translation, b->translation, 3);
}

hb_view hb_view_from(const hb_stereo *stereo, const hb_camera *camera) {
  const hb_camera *sources[2] = {stereo->left_camera, stereo->right_camera};
  hb_view view = {.copy_of = -1};
  double away[2];
  for (int side = 1; side >= 0; --side) {
    view.from[side] = projection_between(sources[side], camera);
    view.to[side] = projection_between(camera, sources[side]);
    away[side] = distance_between(sources[side], camera);
    view.copy_of = same_camera(sources[side], camera) ? side : view.copy_of;
  }
  // Between the two cameras this is their baseline, so that the slack is a rectified pair's.
  const double path = away[0] + away[1];
  const double share = away[0] / path;
  view.slack = (float)fmin(slack_pixels / (path * sources[0]->focal[0]), HB_MOST_NEARNESS);
  view.right_share = (int)lround(HB_WHOLE_SHARE * (isnan(share) ? 0.5 : share));
  return view;
}

hb_view hb_view_at(const hb_stereo *stereo, double position) {
  hb_view view = {.slack = (float)slack_pixels};
  if (stereo->left_camera != NULL) {
    const hb_camera camera = camera_between(stereo->left_camera, stereo->right_camera, position);
    view = hb_view_from(stereo, &camera);
  } else {
    for (int side = 0; side < 2; ++side) {
      view.from[side].epipole[0] = (float)(side - position);
      view.to[side].epipole[0] = (float)(position - side);
    }
  }
  view.right_share = (int)lround(HB_WHOLE_SHARE * position);
  view.copy_of = position == 0 || position == 1 ? (int)position : -1;
  return view;
}
