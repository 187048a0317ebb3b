// Lanes (see rules.h) as pairs of NEON registers. lanes_avx2.h explains the shuffles.
#ifndef HAUBERK_CHAINMAIL_LANES_NEON_H
#define HAUBERK_CHAINMAIL_LANES_NEON_H

#include "tissue/lattice.h"

#include <arm_neon.h>

#define HB_LANES HB_SHARED

typedef struct hb_ints {
  int32x4_t half[2];
} hb_ints;

typedef struct hb_floats {
  float32x4_t half[2];
} hb_floats;

// Defines a function whose half `i` is `value`.
#define HB_HALFWISE(type, name, parameters, value)                                                 \
  HB_LANES type name parameters {                                                                  \
    type result;                                                                                   \
    HB_UNROLL for (int i = 0; i < 2; ++i) { result.half[i] = value; }                              \
    return result;                                                                                 \
  }

// Up to 16 entries fit in four registers, from which one instruction picks bytes.
HB_LANES int32x4_t hb_look_up_half(const void *table, int32x4_t index, int rows) {
  const uint8_t *bytes = table;
  if (rows > 16) {
    const int32_t *entries = table;
    int32x4_t found = vld1q_dup_s32(entries + vgetq_lane_s32(index, 0));
    found = vld1q_lane_s32(entries + vgetq_lane_s32(index, 1), found, 1);
    found = vld1q_lane_s32(entries + vgetq_lane_s32(index, 2), found, 2);
    return vld1q_lane_s32(entries + vgetq_lane_s32(index, 3), found, 3);
  }
  const uint8x16_t picks =
      vreinterpretq_u8_s32(vmlaq_n_s32(vdupq_n_s32(0x03020100), index, 0x04040404));
  return vreinterpretq_s32_u8(rows <= 8 ? vqtbl2q_u8(vld1q_u8_x2(bytes), picks)
                                        : vqtbl4q_u8(vld1q_u8_x4(bytes), picks));
}

// clang-format off
HB_HALFWISE(hb_ints, hb_all, (int32_t value), vdupq_n_s32(value))
HB_HALFWISE(hb_ints, hb_add, (hb_ints a, hb_ints b), vaddq_s32(a.half[i], b.half[i]))
HB_HALFWISE(hb_ints, hb_subtract, (hb_ints a, hb_ints b), vsubq_s32(a.half[i], b.half[i]))
HB_HALFWISE(hb_ints, hb_halve, (hb_ints a), vshrq_n_s32(a.half[i], 1))
HB_HALFWISE(hb_ints, hb_signed, (hb_ints a, int sign), vmulq_n_s32(a.half[i], sign < 0 ? -1 : 1))
HB_HALFWISE(hb_ints, hb_least, (hb_ints a, hb_ints b), vminq_s32(a.half[i], b.half[i]))
HB_HALFWISE(hb_ints, hb_most, (hb_ints a, hb_ints b), vmaxq_s32(a.half[i], b.half[i]))
HB_HALFWISE(hb_ints, hb_and, (hb_ints a, hb_ints b), vandq_s32(a.half[i], b.half[i]))
HB_HALFWISE(hb_ints, hb_or, (hb_ints a, hb_ints b), vorrq_s32(a.half[i], b.half[i]))
HB_HALFWISE(hb_ints, hb_equal, (hb_ints a, hb_ints b),
            vreinterpretq_s32_u32(vceqq_s32(a.half[i], b.half[i])))
HB_HALFWISE(hb_ints, hb_unless, (hb_ints mask, hb_ints a), vbicq_s32(a.half[i], mask.half[i]))

HB_HALFWISE(hb_floats, hb_all_floats, (float value), vdupq_n_f32(value))
HB_HALFWISE(hb_floats, hb_plus, (hb_floats a, hb_floats b), vaddq_f32(a.half[i], b.half[i]))
HB_HALFWISE(hb_floats, hb_times, (hb_floats a, hb_floats b), vmulq_f32(a.half[i], b.half[i]))
HB_HALFWISE(hb_floats, hb_over, (hb_floats a, hb_floats b), vdivq_f32(a.half[i], b.half[i]))
HB_HALFWISE(hb_floats, hb_to_floats, (hb_ints a), vcvtq_f32_s32(a.half[i]))
HB_HALFWISE(hb_ints, hb_nearest, (hb_floats a), vcvtnq_s32_f32(a.half[i]))
HB_HALFWISE(hb_floats, hb_floats_unless, (hb_ints mask, hb_floats a),
            vreinterpretq_f32_s32(vbicq_s32(vreinterpretq_s32_f32(a.half[i]), mask.half[i])))

HB_HALFWISE(hb_floats, hb_look_up_floats, (const float *table, hb_ints index, int rows),
            vreinterpretq_f32_s32(hb_look_up_half(table, index.half[i], rows)))
HB_HALFWISE(hb_ints, hb_look_up, (const int32_t *table, hb_ints index, int rows),
            hb_look_up_half(table, index.half[i], rows))

HB_HALFWISE(hb_ints, hb_load, (const int32_t *from), vld1q_s32(from + 4 * i))
HB_HALFWISE(hb_ints, hb_load_elements, (const hb_element *from),
            vreinterpretq_s32_u32(vmovl_u16(vld1_u16(from + 4 * i))))
HB_HALFWISE(hb_ints, hb_weave, (hb_ints even, hb_ints odd),
            vbslq_s32(vreinterpretq_u32_u64(vdupq_n_u64(UINT32_MAX)), even.half[i], odd.half[i]))
HB_HALFWISE(hb_ints, hb_rotate, (hb_ints a, int step),
            step > 0 ? vextq_s32(a.half[i], a.half[1 - i], 1)
                     : vextq_s32(a.half[1 - i], a.half[i], 3))
// clang-format on

HB_LANES void hb_store(int32_t *to, hb_ints a) {
  vst1q_s32(to, a.half[0]);
  vst1q_s32(to + 4, a.half[1]);
}

HB_LANES bool hb_any(hb_ints a) {
  return vmaxvq_u32(vreinterpretq_u32_s32(vorrq_s32(a.half[0], a.half[1]))) != 0;
}

// In four blocks of 4 by 4, each of which two rounds of interleaving turn.
HB_LANES void hb_transpose(const hb_ints from[HB_TILE], hb_ints to[HB_TILE]) {
  HB_UNROLL
  for (int block = 0; block < 4; ++block) {
    const hb_ints *rows = from + block / 2 * 4;
    const int half = block % 2;
    const int32x4x2_t even = vzipq_s32(rows[0].half[half], rows[2].half[half]);
    const int32x4x2_t odd = vzipq_s32(rows[1].half[half], rows[3].half[half]);
    HB_UNROLL
    for (int pair = 0; pair < 2; ++pair) {
      hb_ints *columns = to + 4 * half + 2 * pair;
      columns[0].half[block / 2] = vzip1q_s32(even.val[pair], odd.val[pair]);
      columns[1].half[block / 2] = vzip2q_s32(even.val[pair], odd.val[pair]);
    }
  }
}

#endif
