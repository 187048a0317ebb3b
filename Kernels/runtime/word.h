// Counting and finding the set bits of a 64-bit word, on the host and the device.
#ifndef HAUBERK_RUNTIME_WORD_H
#define HAUBERK_RUNTIME_WORD_H

#include "runtime/portable.h"

HB_SHARED int hb_ones_in(uint64_t word) {
#ifdef __CUDA_ARCH__
  return __popcll(word);
#else
  // Compilers turn this into the processor's own instruction where there is one.
  word -= (word >> 1) & 0x5555555555555555U;
  word = (word & 0x3333333333333333U) + ((word >> 2) & 0x3333333333333333U);
  word = (word + (word >> 4)) & 0x0F0F0F0F0F0F0F0FU;
  return (int)((word * 0x0101010101010101U) >> 56);
#endif
}

// The bits below the lowest set one; all of them when there is none.
HB_SHARED uint64_t hb_below_lowest(uint64_t word) { return ~word & (word - 1); }

// The place of the lowest set bit; 0 when there is none.
HB_SHARED int hb_lowest_bit(uint64_t word) { return hb_ones_in(hb_below_lowest(word)) & 63; }

#endif
