#include "views/blend_cpu.h"

#include "runtime/parallel.h"

#if HB_AVX2
#include "views/blend_avx2.h"
#elif HB_NEON
#include "views/blend_neon.h"
#endif

void hb_blender_start(const hb_context *context, hb_blender *blender) {
  blender->simd = hb_has_simd(context);
  for (int place = 0; place < HB_WHOLE_SHARE; ++place) {
    const hb_taps taps = hb_taps_at(place);
    for (int lane = 0; lane < 16; ++lane) {
      const int weight = (int)taps.weight[lane / 4];
      blender->weights[place][lane] = (int16_t)(lane < 4 || lane >= 12 ? -weight : weight);
    }
  }
}

void hb_blend_run(const hb_blender *blender, const hb_synthesis *work, const hb_recipes *recipes,
                  int count, hb_key *colours) {
#if HB_AVX2 || HB_NEON
  if (blender->simd) {
    hb_blend_simd(blender, *work, recipes, count, colours);
    return;
  }
#else
  (void)blender;
#endif
  for (int at = 0; at < count; ++at) {
    const hb_recipe recipe = {{recipes->x[0][at], recipes->x[1][at]},
                              {recipes->y[0][at], recipes->y[1][at]},
                              recipes->right_share[at]};
    colours[at] = (hb_key)hb_blend(work, work->rectified, recipe);
  }
}
