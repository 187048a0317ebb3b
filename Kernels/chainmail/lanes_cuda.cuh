// Lanes (see rules.h) on the device, where each thread is one lane.
#ifndef HAUBERK_CHAINMAIL_LANES_CUDA_CUH
#define HAUBERK_CHAINMAIL_LANES_CUDA_CUH

#include "runtime/launch.cuh"

#define HB_LANES static __device__ __forceinline__

typedef int32_t hb_ints;
typedef float hb_floats;

HB_LANES hb_ints hb_all(int32_t value) { return value; }
HB_LANES hb_ints hb_add(hb_ints a, hb_ints b) { return a + b; }
HB_LANES hb_ints hb_subtract(hb_ints a, hb_ints b) { return a - b; }
HB_LANES hb_ints hb_halve(hb_ints a) { return a >> 1; }
HB_LANES hb_ints hb_least(hb_ints a, hb_ints b) { return min(a, b); }
HB_LANES hb_ints hb_most(hb_ints a, hb_ints b) { return max(a, b); }
HB_LANES hb_ints hb_and(hb_ints a, hb_ints b) { return a & b; }
HB_LANES hb_ints hb_or(hb_ints a, hb_ints b) { return a | b; }
HB_LANES hb_ints hb_equal(hb_ints a, hb_ints b) { return a == b ? -1 : 0; }
HB_LANES hb_ints hb_unless(hb_ints mask, hb_ints a) { return mask != 0 ? 0 : a; }

HB_LANES hb_floats hb_all_floats(float value) { return value; }
HB_LANES hb_floats hb_plus(hb_floats a, hb_floats b) { return a + b; }
HB_LANES hb_floats hb_times(hb_floats a, hb_floats b) { return a * b; }
HB_LANES hb_floats hb_over(hb_floats a, hb_floats b) { return a / b; }
HB_LANES hb_floats hb_to_floats(hb_ints a) { return (float)a; }
HB_LANES hb_ints hb_nearest(hb_floats a) { return __float2int_rn(a); }
HB_LANES hb_floats hb_floats_unless(hb_ints mask, hb_floats a) { return mask != 0 ? 0 : a; }

HB_LANES hb_floats hb_look_up_floats(const float *table, hb_ints index, int /*rows*/) {
  return table[index];
}
HB_LANES hb_ints hb_look_up(const int32_t *table, hb_ints index, int /*rows*/) {
  return table[index];
}

#endif
