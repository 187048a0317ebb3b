// Gathers 64 bytes, each all zeros or all ones, into the bits of a word, on the CPU.
#ifndef HAUBERK_RUNTIME_FLAGS_H
#define HAUBERK_RUNTIME_FLAGS_H

#include "runtime/portable.h"

#include <string.h>

#if HB_AVX2
#include <immintrin.h>
#elif HB_NEON
#include <arm_neon.h>
#endif

// Flag n of eight keeps its bit n, on a little-endian processor.
#define HB_FLAG_WEIGHTS 0x8040201008040201U

typedef uint64_t (*hb_flag_packer)(const uint8_t *flags);

static inline uint64_t hb_pack_portable(const uint8_t *flags) {
  uint64_t word = 0;
  for (int byte = 0; byte < 8; ++byte) {
    uint64_t eight;
    memcpy(&eight, flags + 8 * byte, sizeof eight);
    word |= ((eight & HB_FLAG_WEIGHTS) * 0x0101010101010101U >> 56) << 8 * byte; // the bytes' sum
  }
  return word;
}

HB_TARGET_SIMD static inline uint64_t hb_pack_simd(const uint8_t *flags) {
#if HB_AVX2
  const uint64_t low = (uint32_t)_mm256_movemask_epi8(_mm256_loadu_si256((const __m256i *)flags));
  const uint64_t high =
      (uint32_t)_mm256_movemask_epi8(_mm256_loadu_si256((const __m256i *)flags + 1));
  return low | high << 32;
#elif HB_NEON
  const uint8x16_t weights = vreinterpretq_u8_u64(vdupq_n_u64(HB_FLAG_WEIGHTS));
  const uint8x16_t low =
      vpaddq_u8(vandq_u8(vld1q_u8(flags), weights), vandq_u8(vld1q_u8(flags + 16), weights));
  const uint8x16_t high =
      vpaddq_u8(vandq_u8(vld1q_u8(flags + 32), weights), vandq_u8(vld1q_u8(flags + 48), weights));
  const uint8x16_t fours = vpaddq_u8(low, high);
  return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)), 0);
#else
  return hb_pack_portable(flags);
#endif
}

#endif
