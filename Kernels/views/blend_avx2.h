// With AVX2, the four channels of four taps are one vector, and the sums are hb_blend()'s exactly.
#ifndef HAUBERK_VIEWS_BLEND_AVX2_H
#define HAUBERK_VIEWS_BLEND_AVX2_H

#include "views/blender.h"

#include <immintrin.h>

HB_TARGET_SIMD static inline __m256i hb_load_taps(const void *taps) {
  return _mm256_loadu_si256((const __m256i *)taps);
}

// Each member has two colours, still to be joined.
typedef struct hb_half_sample {
  __m128i sums; // of the weighed taps
  __m128i least;
  __m128i most;
} hb_half_sample;

HB_TARGET_SIMD static inline hb_half_sample
hb_sample_half(const hb_blender *blender, const hb_synthesis *work, int side, int x, int y) {
  const hb_colour *first = hb_first_tap(work, side, x, y);
  const ptrdiff_t pitch = work->width + HB_RIM;
  __m256i columns = hb_load_taps(first + pitch);
  const __m128i upper = _mm_loadu_si128((const __m128i *)(first + pitch + 1));
  hb_half_sample sample = {.least = upper, .most = upper};
  if (!work->rectified) {
    const __m128i lower = _mm_loadu_si128((const __m128i *)(first + 2 * pitch + 1));
    sample.least = _mm_min_epi16(upper, lower);
    sample.most = _mm_max_epi16(upper, lower);
    __m256i sum = _mm256_set1_epi16(HB_WHOLE_SHARE / 2);
    HB_UNROLL
    for (int row = 0; row < 4; ++row) {
      const __m256i weight = _mm256_broadcastq_epi64(
          _mm_loadl_epi64((const __m128i *)&blender->weights[y & (HB_WHOLE_SHARE - 1)][4 * row]));
      sum = _mm256_add_epi16(sum, _mm256_mullo_epi16(hb_load_taps(first + row * pitch), weight));
    }
    columns = _mm256_srli_epi16(sum, HB_SHARE_BITS);
  }
  const __m256i taps =
      _mm256_mullo_epi16(columns, hb_load_taps(blender->weights[x & (HB_WHOLE_SHARE - 1)]));
  sample.sums = _mm_add_epi16(_mm256_castsi256_si128(taps), _mm256_extracti128_si256(taps, 1));
  return sample;
}

HB_TARGET_SIMD static inline __m128i hb_weigh_vector(__m128i first, __m128i second) {
  const __m128i sum = _mm_add_epi16(first, second);
  return _mm_srli_epi16(_mm_add_epi16(sum, _mm_set1_epi16(HB_WHOLE_SHARE / 2)), HB_SHARE_BITS);
}

// The left source's colour, and then the right's.
HB_TARGET_SIMD static inline __m128i hb_join_samples(hb_half_sample left, hb_half_sample right) {
  const __m128i cubic = hb_weigh_vector(_mm_unpacklo_epi64(left.sums, right.sums),
                                        _mm_unpackhi_epi64(left.sums, right.sums));
  const __m128i least = _mm_min_epi16(_mm_unpacklo_epi64(left.least, right.least),
                                      _mm_unpackhi_epi64(left.least, right.least));
  const __m128i most = _mm_max_epi16(_mm_unpacklo_epi64(left.most, right.most),
                                     _mm_unpackhi_epi64(left.most, right.most));
  return _mm_min_epi16(_mm_max_epi16(cubic, least), most);
}

HB_TARGET_SIMD static void hb_blend_simd(const hb_blender *blender, hb_synthesis work,
                                         const hb_recipes *recipes, int count, hb_key *colours) {
  const __m128i channel_order = _mm_cvtsi32_si128(0x03010200); // undoes hb_spread()'s
  for (int at = 0; at < count; ++at) {
    const hb_half_sample left =
        hb_sample_half(blender, &work, 0, recipes->x[0][at], recipes->y[0][at]);
    const hb_half_sample right =
        hb_sample_half(blender, &work, 1, recipes->x[1][at], recipes->y[1][at]);
    const __m128i both = hb_join_samples(left, right);
    const __m128i change = _mm_sub_epi16(_mm_unpackhi_epi64(both, both), both);
    const __m128i blend =
        hb_weigh_vector(_mm_slli_epi16(both, HB_SHARE_BITS),
                        _mm_mullo_epi16(change, _mm_set1_epi16((int16_t)recipes->right_share[at])));
    const __m128i plain = _mm_sub_epi16(blend, _mm_set1_epi16(HB_COLOUR_BIAS));
    colours[at] =
        _mm_cvtsi128_si32(_mm_shuffle_epi8(_mm_packus_epi16(plain, plain), channel_order));
  }
}

#endif
