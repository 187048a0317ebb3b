// Whether the processor has the vector instructions for which there is code.
#include "runtime/state.h"

#if HB_AVX2

#if HB_GNU
#include <cpuid.h>
#endif

typedef struct registers {
  unsigned a, b, c, d;
} registers;

static registers ask(int leaf) {
#if HB_GNU
  registers found;
  __cpuid_count(leaf, 0, found.a, found.b, found.c, found.d);
  return found;
#else
  int found[4];
  __cpuidex(found, leaf, 0);
  return (registers){found[0], found[1], found[2], found[3]};
#endif
}

static unsigned saved_by_system(void) {
#if HB_GNU
  unsigned low = 0;
  __asm__("xgetbv" : "=a"(low) : "c"(0) : "edx");
  return low;
#else
  return (unsigned)_xgetbv(0);
#endif
}

static bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

bool hb_processor_has_simd(void) {
  const unsigned popcnt_xsave_avx = 1U << 23 | 1U << 27 | 1U << 28;
  const unsigned narrow_and_wide_registers = 1U << 1 | 1U << 2;
  const unsigned bmi_avx2_bmi2 = 1U << 3 | 1U << 5 | 1U << 8;
  return has_all(ask(1).c, popcnt_xsave_avx) && // then there is a leaf 7
         has_all(saved_by_system(), narrow_and_wide_registers) && has_all(ask(7).b, bmi_avx2_bmi2);
}

#else

bool hb_processor_has_simd(void) { return HB_NEON; }

#endif
