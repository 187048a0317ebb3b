// What the CPU's ways of blending a run of pixels work from.
#ifndef HAUBERK_VIEWS_BLENDER_H
#define HAUBERK_VIEWS_BLENDER_H

#include "views/colour.h"

// Short enough to stay in the first cache between one loop over it and the next.
#define HB_RUN 256

// Recipes by member, so that the compiler can vectorise the loop that finds them.
typedef struct hb_recipes {
  int x[2][HB_RUN];
  int y[2][HB_RUN];
  int right_share[HB_RUN];
} hb_recipes;

typedef struct hb_blender {
  bool simd;
  int16_t weights[HB_WHOLE_SHARE][16]; // signed, and once for each channel
} hb_blender;

#endif
