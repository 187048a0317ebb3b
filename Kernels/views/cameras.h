// Cameras, and the projections between them.
#ifndef HAUBERK_VIEWS_CAMERAS_H
#define HAUBERK_VIEWS_CAMERAS_H

#include "hauberk/views.h"
#include "views/synthesis.h"

// `name` is for the message: "the left camera".
HB_EXTERN hb_status hb_check_camera(hb_context *context, const hb_camera *camera, const char *name);
HB_EXTERN hb_status hb_check_position(hb_context *context, double position);

// The view at a position, and the view from a camera of a calibrated pair. Their `first_byte` is 0.
HB_EXTERN hb_view hb_view_at(const hb_stereo *stereo, double position);
HB_EXTERN hb_view hb_view_from(const hb_stereo *stereo, const hb_camera *camera);

#endif
