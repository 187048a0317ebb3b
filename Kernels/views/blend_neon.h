// With NEON, the four channels of two taps are one vector, and the sums are hb_blend()'s exactly.
#ifndef HAUBERK_VIEWS_BLEND_NEON_H
#define HAUBERK_VIEWS_BLEND_NEON_H

#include "views/blender.h"

#include <arm_neon.h>

HB_SHARED uint16x8_t hb_load_taps(const void *taps) { return vreinterpretq_u16_u8(vld1q_u8(taps)); }

// hb_sample_colour(). The weights are signed, and the sums go round.
HB_SHARED uint16x4_t hb_sample_vector(const hb_blender *blender, const hb_synthesis *work, int side,
                                      int x, int y) {
  const hb_colour *first = hb_first_tap(work, side, x, y);
  const ptrdiff_t pitch = work->width + HB_RIM;
  uint16x8_t left = hb_load_taps(first + pitch);
  uint16x8_t right = hb_load_taps(first + pitch + 2);
  uint16x8_t least = hb_load_taps(first + pitch + 1);
  uint16x8_t most = least;
  if (!work->rectified) {
    const uint16x8_t lower = hb_load_taps(first + 2 * pitch + 1);
    least = vminq_u16(least, lower);
    most = vmaxq_u16(most, lower);
    left = right = vdupq_n_u16(0);
    HB_UNROLL
    for (int row = 0; row < 4; ++row) {
      const uint16_t weight = (uint16_t)blender->weights[y & (HB_WHOLE_SHARE - 1)][4 * row];
      left = vmlaq_n_u16(left, hb_load_taps(first + row * pitch), weight);
      right = vmlaq_n_u16(right, hb_load_taps(first + row * pitch + 2), weight);
    }
    left = vrshrq_n_u16(left, HB_SHARE_BITS);
    right = vrshrq_n_u16(right, HB_SHARE_BITS);
  }
  const int16_t *across = blender->weights[x & (HB_WHOLE_SHARE - 1)];
  const uint16x8_t sums =
      vmlaq_u16(vmulq_u16(left, hb_load_taps(across)), right, hb_load_taps(across + 8));
  const uint16x4_t cubic =
      vrshr_n_u16(vadd_u16(vget_low_u16(sums), vget_high_u16(sums)), HB_SHARE_BITS);
  return vmin_u16(vmax_u16(cubic, vmin_u16(vget_low_u16(least), vget_high_u16(least))),
                  vmax_u16(vget_low_u16(most), vget_high_u16(most)));
}

static void hb_blend_simd(const hb_blender *blender, hb_synthesis work, const hb_recipes *recipes,
                          int count, hb_key *colours) {
  const uint8x8_t channel_order = vcreate_u8(0x06020400); // the low bytes, undoing hb_spread()'s
  for (int at = 0; at < count; ++at) {
    const uint16x4_t left =
        hb_sample_vector(blender, &work, 0, recipes->x[0][at], recipes->y[0][at]);
    const uint16x4_t right =
        hb_sample_vector(blender, &work, 1, recipes->x[1][at], recipes->y[1][at]);
    const uint16x4_t sum = vmla_n_u16(vshl_n_u16(left, HB_SHARE_BITS), vsub_u16(right, left),
                                      (uint16_t)recipes->right_share[at]);
    const uint16x4_t plain = vsub_u16(vrshr_n_u16(sum, HB_SHARE_BITS), vdup_n_u16(HB_COLOUR_BIAS));
    colours[at] =
        vget_lane_s32(vreinterpret_s32_u8(vtbl1_u8(vreinterpret_u8_u16(plain), channel_order)), 0);
  }
}

#endif
