// Sharing out items among threads, where each source has its own count of them.
#ifndef HAUBERK_RUNTIME_WARP_CUH
#define HAUBERK_RUNTIME_WARP_CUH

#include "runtime/launch.cuh"

constexpr int HB_WARP = 32;

static __device__ __forceinline__ int hb_lane() { return (int)(threadIdx.x % HB_WARP); }

static __device__ __forceinline__ void hb_fetch_ahead(const void *address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

// The sum of the lower lanes' values. The whole warp must call it.
static __device__ __forceinline__ int hb_sum_before_lane(int value, int *total) {
  int sum = value;
  for (int apart = 1; apart < HB_WARP; apart *= 2) {
    const int lower = __shfl_up_sync(~0U, sum, apart);
    sum += hb_lane() >= apart ? lower : 0;
  }
  *total = __shfl_sync(~0U, sum, HB_WARP - 1);
  return sum - value;
}

// The last of `count` rising values that is at most `wanted`, as the first is.
template <typename Value, typename Values>
__device__ __forceinline__ int hb_last_at_most(int count, Value wanted, const Values &values) {
  int at = 0;
  for (int span = count; span > 1; span -= span >> 1) {
    at += values(at + (span >> 1)) <= wanted ? span >> 1 : 0;
  }
  return at;
}

// The place of the set bit that has `rank` others below it.
static __device__ __forceinline__ int hb_select_bit(uint64_t word, int rank) {
  const int low = __popc((uint32_t)word);
  int bit = low <= rank ? 32 : 0;
  rank -= low <= rank ? low : 0;
  auto half = (uint32_t)(word >> bit);
  for (int step = 16; step > 0; step /= 2) {
    const int below = __popc(half << (32 - step));
    if (below <= rank) {
      bit += step;
      half >>= step;
      rank -= below;
    }
  }
  return bit;
}

#endif
