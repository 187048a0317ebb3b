// With AVX2, the four channels of four taps are one vector, and the sums are hb_blend()'s exactly.
#include "views/blend_cpu.h"

#include "runtime/parallel.h"

#if HB_AVX2
#include <immintrin.h>

HB_TARGET_AVX2 static inline __m256i load_taps(const void *taps) {
  return _mm256_loadu_si256((const __m256i *)taps);
}

// Each member has two colours, still to be joined.
typedef struct half_sample {
  __m128i sums; // of the weighed taps
  __m128i least;
  __m128i most;
} half_sample;

HB_TARGET_AVX2 static inline half_sample
sample_avx2(const hb_blender *blender, const hb_synthesis *work, int side, int x, int y) {
  const hb_colour *first = hb_first_tap(work, side, x, y);
  const ptrdiff_t pitch = work->width + HB_RIM;
  __m256i columns = load_taps(first + pitch);
  const __m128i upper = _mm_loadu_si128((const __m128i *)(first + pitch + 1));
  half_sample sample = {.least = upper, .most = upper};
  if (!work->rectified) {
    const __m128i lower = _mm_loadu_si128((const __m128i *)(first + 2 * pitch + 1));
    sample.least = _mm_min_epi16(upper, lower);
    sample.most = _mm_max_epi16(upper, lower);
    __m256i sum = _mm256_set1_epi16(HB_WHOLE_SHARE / 2);
    HB_UNROLL
    for (int row = 0; row < 4; ++row) {
      const __m256i weight = _mm256_broadcastq_epi64(
          _mm_loadl_epi64((const __m128i *)&blender->weights[y & (HB_WHOLE_SHARE - 1)][4 * row]));
      sum = _mm256_add_epi16(sum, _mm256_mullo_epi16(load_taps(first + row * pitch), weight));
    }
    columns = _mm256_srli_epi16(sum, HB_SHARE_BITS);
  }
  const __m256i taps =
      _mm256_mullo_epi16(columns, load_taps(blender->weights[x & (HB_WHOLE_SHARE - 1)]));
  sample.sums = _mm_add_epi16(_mm256_castsi256_si128(taps), _mm256_extracti128_si256(taps, 1));
  return sample;
}

HB_TARGET_AVX2 static inline __m128i weighed_avx2(__m128i first, __m128i second) {
  const __m128i sum = _mm_add_epi16(first, second);
  return _mm_srli_epi16(_mm_add_epi16(sum, _mm_set1_epi16(HB_WHOLE_SHARE / 2)), HB_SHARE_BITS);
}

// The left source's colour, and then the right's.
HB_TARGET_AVX2 static inline __m128i join_avx2(half_sample left, half_sample right) {
  const __m128i cubic = weighed_avx2(_mm_unpacklo_epi64(left.sums, right.sums),
                                     _mm_unpackhi_epi64(left.sums, right.sums));
  const __m128i least = _mm_min_epi16(_mm_unpacklo_epi64(left.least, right.least),
                                      _mm_unpackhi_epi64(left.least, right.least));
  const __m128i most = _mm_max_epi16(_mm_unpacklo_epi64(left.most, right.most),
                                     _mm_unpackhi_epi64(left.most, right.most));
  return _mm_min_epi16(_mm_max_epi16(cubic, least), most);
}

HB_TARGET_AVX2 static void blend_avx2(const hb_blender *blender, hb_synthesis work,
                                      const hb_recipes *recipes, int count, hb_key *colours) {
  const __m128i channel_order = _mm_cvtsi32_si128(0x03010200); // undoes hb_spread()'s
  for (int at = 0; at < count; ++at) {
    const half_sample left = sample_avx2(blender, &work, 0, recipes->x[0][at], recipes->y[0][at]);
    const half_sample right = sample_avx2(blender, &work, 1, recipes->x[1][at], recipes->y[1][at]);
    const __m128i both = join_avx2(left, right);
    const __m128i change = _mm_sub_epi16(_mm_unpackhi_epi64(both, both), both);
    const __m128i blend =
        weighed_avx2(_mm_slli_epi16(both, HB_SHARE_BITS),
                     _mm_mullo_epi16(change, _mm_set1_epi16((int16_t)recipes->right_share[at])));
    const __m128i plain = _mm_sub_epi16(blend, _mm_set1_epi16(HB_COLOUR_BIAS));
    colours[at] =
        _mm_cvtsi128_si32(_mm_shuffle_epi8(_mm_packus_epi16(plain, plain), channel_order));
  }
}
#endif

void hb_blender_start(const hb_context *context, hb_blender *blender) {
  blender->avx2 = hb_has_avx2(context);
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
#if HB_AVX2
  if (blender->avx2) {
    blend_avx2(blender, *work, recipes, count, colours);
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
