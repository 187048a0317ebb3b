#include "views/doubts.h"

#include <math.h>

// Enough to tell what most of a map is like, in a small part of the time that its upload takes.
#define SAMPLED_ROWS 16

typedef struct map_sample {
  int known;
  int wide; // no less than the picture's width
  int negative;
} map_sample;

static map_sample sample_of(const hb_depth_map *map, double scale) {
  map_sample sample = {0, 0, 0};
  if (map->data == NULL || map->memory != HB_MEMORY_HOST) {
    return sample;
  }
  const int64_t stride = hb_divide_up(map->height, SAMPLED_ROWS);
  for (int64_t y = stride / 2; y < map->height; y += stride) {
    for (int64_t x = 0; x < map->width; ++x) {
      const double disparity = map->data[y * map->width + x] * scale;
      if (isfinite(disparity) && disparity != 0) {
        ++sample.known;
        sample.wide += fabs(disparity) >= (double)map->width;
        sample.negative += disparity < 0;
      }
    }
  }
  return sample;
}

// 1 or -1 when over three quarters of the known values have that sign, and otherwise 0.
static int usual_sign(map_sample sample) {
  return (4 * sample.negative < sample.known) - (4 * sample.negative > 3 * sample.known);
}

void hb_doubt_disparities(hb_context *context, const hb_stereo *stereo, double scale) {
  if (stereo->left_camera != NULL) {
    return;
  }
  const map_sample samples[2] = {sample_of(&stereo->left_depth, scale),
                                 sample_of(&stereo->right_depth, scale)};
  for (int side = 0; side < 2; ++side) {
    if (2 * samples[side].wide > samples[side].known) {
      hb_warn(context,
              "most %s disparities are wider than the picture; if the map counts fractions of a "
              "pixel, give a scale, such as 1/256, and if it holds depths, cameras",
              side == 0 ? "left" : "right");
    }
  }
  if (usual_sign(samples[0]) * usual_sign(samples[1]) < 0) {
    hb_warn(context, "the left and right disparities have opposite signs; in both maps, "
                     "x_right = x_left - d");
  }
}
