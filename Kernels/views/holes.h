// Finding a hole's background. A hole opens along the epipolar line, between a near surface and a
// far one, and it is the far one that goes on behind.
#ifndef HAUBERK_VIEWS_HOLES_H
#define HAUBERK_VIEWS_HOLES_H

#include "views/synthesis.h"

#include <math.h>

// A step of one pixel along a line's longer axis, in 65536ths.
typedef struct hb_heading {
  int x;
  int y;
} hb_heading;

#define HB_HEADING_BITS 16
#define HB_WHOLE_STEP (1 << HB_HEADING_BITS)

// The row stands in where the line is not defined.
HB_SHARED hb_heading hb_epipolar_heading(const float epipole[3], bool rectified, hb_spot spot) {
  hb_heading heading = {HB_WHOLE_STEP, 0};
  if (!rectified) {
    const float x = epipole[0] - (float)spot.x * epipole[2];
    const float y = epipole[1] - (float)spot.y * epipole[2];
    const bool level = fabsf(x) >= fabsf(y);
    const float slope = level ? y / x : x / y;
    if (fabsf(slope) <= 1) {
      const int aside = (int)(slope * HB_WHOLE_STEP);
      heading.x = level ? HB_WHOLE_STEP : aside;
      heading.y = level ? aside : HB_WHOLE_STEP;
    }
  }
  return heading;
}

// The pixel `steps` away, or -1 outside the picture.
HB_SHARED int hb_pixel_along(const hb_synthesis *work, hb_spot spot, hb_heading heading,
                             int steps) {
  const int x = spot.x + ((steps * heading.x + HB_WHOLE_STEP / 2) >> HB_HEADING_BITS);
  const int y = spot.y + ((steps * heading.y + HB_WHOLE_STEP / 2) >> HB_HEADING_BITS);
  const bool inside = (unsigned)x < (unsigned)work->width && (unsigned)y < (unsigned)work->height;
  return inside ? y * work->width + x : -1;
}

// The pixel at which a hole ends, or -1 at the picture's border. Strides grow by an eighth of the
// way gone, and the last is bisected, so that even an empty picture costs under 100 looks a pixel.
HB_SHARED int hb_end_of_hole(const hb_synthesis *work, const hb_key *keys, hb_spot spot,
                             hb_heading heading) {
  int within = 0;
  int beyond = 1;
  int end = hb_pixel_along(work, spot, heading, beyond);
  while (end >= 0 && keys[end] == HB_HOLE) {
    within = beyond;
    beyond += 1 + (beyond >> 3);
    end = hb_pixel_along(work, spot, heading, beyond);
  }
  while (beyond - within > 1) {
    const int middle = (within + beyond) >> 1;
    const int at = hb_pixel_along(work, spot, heading, middle);
    if (at >= 0 && keys[at] == HB_HOLE) {
      within = middle;
    } else {
      beyond = middle;
      end = at;
    }
  }
  return end;
}

HB_SHARED int hb_farther_end(const hb_synthesis *work, const hb_key *keys, hb_spot spot,
                             hb_heading heading) {
  const hb_heading opposite = {-heading.x, -heading.y};
  const int ahead = hb_end_of_hole(work, keys, spot, heading);
  const int behind = hb_end_of_hole(work, keys, spot, opposite);
  return ahead < 0 || (behind >= 0 && keys[behind] < keys[ahead]) ? behind : ahead;
}

// The pixel to fill a hole from: along the epipolar line, or else across it, or else -1.
HB_SHARED int hb_background_of(const hb_synthesis *work, const hb_key *keys, const float epipole[3],
                               bool rectified, hb_spot spot) {
  const hb_heading along = hb_epipolar_heading(epipole, rectified, spot);
  const hb_heading across = {-along.y, along.x};
  const int found = hb_farther_end(work, keys, spot, along);
  return found >= 0 ? found : hb_farther_end(work, keys, spot, across);
}

// A pixel's own key, or its background's, or the farthest of map `map`.
HB_SHARED hb_key hb_filled_key(const hb_synthesis *work, const hb_key *keys, const float epipole[3],
                               int map, bool rectified, hb_spot spot) {
  if (keys[spot.at] != HB_HOLE) {
    return keys[spot.at];
  }
  const int found = hb_background_of(work, keys, epipole, rectified, spot);
  return found >= 0 ? keys[found] : ~work->farthest[map];
}

#endif
