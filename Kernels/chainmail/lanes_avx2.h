// Lanes (see rules.h) as AVX2 registers: one row of a tile.
#ifndef HAUBERK_CHAINMAIL_LANES_AVX2_H
#define HAUBERK_CHAINMAIL_LANES_AVX2_H

#include "tissue/lattice.h"

#include <immintrin.h>

#define HB_LANES HB_TARGET_SIMD HB_SHARED

typedef __m256i hb_ints;
typedef __m256 hb_floats;

HB_LANES hb_ints hb_all(int32_t value) { return _mm256_set1_epi32(value); }
HB_LANES hb_ints hb_add(hb_ints a, hb_ints b) { return _mm256_add_epi32(a, b); }
HB_LANES hb_ints hb_subtract(hb_ints a, hb_ints b) { return _mm256_sub_epi32(a, b); }
HB_LANES hb_ints hb_halve(hb_ints a) { return _mm256_srai_epi32(a, 1); }
HB_LANES hb_ints hb_signed(hb_ints a, int sign) { return _mm256_sign_epi32(a, hb_all(sign)); }
HB_LANES hb_ints hb_least(hb_ints a, hb_ints b) { return _mm256_min_epi32(a, b); }
HB_LANES hb_ints hb_most(hb_ints a, hb_ints b) { return _mm256_max_epi32(a, b); }
HB_LANES hb_ints hb_and(hb_ints a, hb_ints b) { return _mm256_and_si256(a, b); }
HB_LANES hb_ints hb_or(hb_ints a, hb_ints b) { return _mm256_or_si256(a, b); }
HB_LANES hb_ints hb_equal(hb_ints a, hb_ints b) { return _mm256_cmpeq_epi32(a, b); }
HB_LANES hb_ints hb_unless(hb_ints mask, hb_ints a) { return _mm256_andnot_si256(mask, a); }
HB_LANES bool hb_any(hb_ints a) { return _mm256_testz_si256(a, a) == 0; }

HB_LANES hb_floats hb_all_floats(float value) { return _mm256_set1_ps(value); }
HB_LANES hb_floats hb_plus(hb_floats a, hb_floats b) { return _mm256_add_ps(a, b); }
HB_LANES hb_floats hb_times(hb_floats a, hb_floats b) { return _mm256_mul_ps(a, b); }
HB_LANES hb_floats hb_over(hb_floats a, hb_floats b) { return _mm256_div_ps(a, b); }
HB_LANES hb_floats hb_to_floats(hb_ints a) { return _mm256_cvtepi32_ps(a); }
HB_LANES hb_ints hb_nearest(hb_floats a) { return _mm256_cvtps_epi32(a); }
HB_LANES hb_floats hb_floats_unless(hb_ints mask, hb_floats a) {
  return _mm256_andnot_ps(_mm256_castsi256_ps(mask), a);
}

// Up to 16 entries fit in two registers, which is several times as fast as a gather.
HB_LANES hb_floats hb_look_up_floats(const float *table, hb_ints index, int rows) {
  if (rows > 16) {
    return _mm256_i32gather_ps(table, index, 4);
  }
  const hb_floats low = _mm256_permutevar8x32_ps(_mm256_loadu_ps(table), index);
  if (rows <= 8) {
    return low;
  }
  const hb_floats high = _mm256_permutevar8x32_ps(_mm256_loadu_ps(table + 8), index);
  return _mm256_blendv_ps(low, high, _mm256_castsi256_ps(_mm256_slli_epi32(index, 28)));
}
HB_LANES hb_ints hb_look_up(const int32_t *table, hb_ints index, int rows) {
  return _mm256_castps_si256(hb_look_up_floats((const float *)table, index, rows));
}

HB_LANES hb_ints hb_load(const int32_t *from) { return _mm256_loadu_si256((const hb_ints *)from); }
HB_LANES void hb_store(int32_t *to, hb_ints a) { _mm256_storeu_si256((hb_ints *)to, a); }
HB_LANES hb_ints hb_load_elements(const hb_element *from) {
  return _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)from));
}

// The even lanes of one, and the odd lanes of the other.
HB_LANES hb_ints hb_weave(hb_ints even, hb_ints odd) { return _mm256_blend_epi32(even, odd, 0xaa); }

// Each lane takes the next one (`step` 1) or the one before (-1), going round.
HB_LANES hb_ints hb_rotate(hb_ints a, int step) {
  const hb_ints lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
  return _mm256_permutevar8x32_epi32(a, hb_add(lanes, hb_all(step)));
}

HB_LANES void hb_transpose(const hb_ints from[HB_TILE], hb_ints to[HB_TILE]) {
  hb_ints pairs[HB_TILE];
  hb_ints fours[HB_TILE];
  for (int i = 0; i < HB_TILE; i += 2) {
    pairs[i] = _mm256_unpacklo_epi32(from[i], from[i + 1]);
    pairs[i + 1] = _mm256_unpackhi_epi32(from[i], from[i + 1]);
  }
  for (int i = 0; i < HB_TILE; i += 2) {
    const int pair = i / 4 * 4 + i % 4 / 2;
    fours[i] = _mm256_unpacklo_epi64(pairs[pair], pairs[pair + 2]);
    fours[i + 1] = _mm256_unpackhi_epi64(pairs[pair], pairs[pair + 2]);
  }
  for (int i = 0; i < 4; ++i) {
    to[i] = _mm256_permute2x128_si256(fours[i], fours[i + 4], 0x20);
    to[i + 4] = _mm256_permute2x128_si256(fours[i], fours[i + 4], 0x31);
  }
}

#endif
