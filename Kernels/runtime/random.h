// Random numbers by counting (SplitMix64), so that every item has its own on either device.
#ifndef HAUBERK_RUNTIME_RANDOM_H
#define HAUBERK_RUNTIME_RANDOM_H

#include "runtime/portable.h"

HB_SHARED uint64_t hb_random_word(uint64_t *state) {
  uint64_t word = *state += 0x9E3779B97F4A7C15U;
  word = (word ^ (word >> 30)) * 0xBF58476D1CE4E5B9U;
  word = (word ^ (word >> 27)) * 0x94D049BB133111EBU;
  return word ^ (word >> 31);
}

// The first state of one of a seed's sequences.
HB_SHARED uint64_t hb_random_sequence(uint64_t seed, uint64_t number) {
  uint64_t state = hb_random_word(&seed) + number;
  return hb_random_word(&state);
}

// From 0 up to, but not including, 1.
HB_SHARED double hb_random_fraction(uint64_t *state) {
  return (double)(hb_random_word(state) >> 11) * 0x1p-53;
}

#endif
