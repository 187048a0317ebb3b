// Integers that threads share, on either device. None of these orders any other access.
#ifndef HAUBERK_RUNTIME_ATOMIC_H
#define HAUBERK_RUNTIME_ATOMIC_H

#include "runtime/portable.h"

HB_SHARED int32_t hb_peek(const int32_t *shared) {
#if defined(__CUDA_ARCH__) || !HB_GNU
  return *(const volatile int32_t *)shared;
#else
  return __atomic_load_n(shared, __ATOMIC_RELAXED);
#endif
}

HB_SHARED void hb_poke(int32_t *shared, int32_t value) {
#if defined(__CUDA_ARCH__) || !HB_GNU
  *(volatile int32_t *)shared = value;
#else
  __atomic_store_n(shared, value, __ATOMIC_RELAXED);
#endif
}

// Stores `value` if it finds `expected`, and gives what it found.
HB_SHARED int32_t hb_swap_if(int32_t *shared, int32_t expected, int32_t value) {
#if defined(__CUDA_ARCH__)
  return atomicCAS(shared, expected, value);
#elif !HB_GNU
  return _InterlockedCompareExchange((long *)shared, value, expected);
#else
  __atomic_compare_exchange_n(shared, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
#endif
}

HB_SHARED void hb_raise_to(int32_t *shared, int32_t value) {
#if defined(__CUDA_ARCH__)
  if (*shared < value) { // a stale value only costs the atomic
    atomicMax(shared, value);
  }
#else
  for (int32_t seen = hb_peek(shared); seen < value;) {
    seen = hb_swap_if(shared, seen, value);
  }
#endif
}

// Gives the value from before.
HB_SHARED uint64_t hb_add_to(uint64_t *shared, uint64_t value) {
#if defined(__CUDA_ARCH__)
  return atomicAdd((unsigned long long *)shared, value);
#elif !HB_GNU
  return (uint64_t)_InterlockedExchangeAdd64((__int64 *)shared, (__int64)value);
#else
  return __atomic_fetch_add(shared, value, __ATOMIC_RELAXED);
#endif
}

HB_SHARED void hb_raise_wide_to(uint64_t *shared, uint64_t value) {
#if defined(__CUDA_ARCH__)
  atomicMax((unsigned long long *)shared, value);
#elif !HB_GNU
  uint64_t seen = 0;
  while (seen < value) {
    const __int64 expected = (__int64)seen;
    seen = (uint64_t)_InterlockedCompareExchange64((__int64 *)shared, (__int64)value, expected);
  }
#else
  uint64_t seen = __atomic_load_n(shared, __ATOMIC_RELAXED);
  while (seen < value && !__atomic_compare_exchange_n(shared, &seen, value, true, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED)) {
  }
#endif
}

// Adds one to a counter that other threads share, and gives its value before.
HB_SHARED int32_t hb_take_ticket(int32_t *counter) {
#if defined(__CUDA_ARCH__)
  return atomicAdd(counter, 1);
#elif !HB_GNU
  return _InterlockedIncrement((long *)counter) - 1;
#else
  return __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
#endif
}

// Gives the bits from before.
HB_SHARED int32_t hb_set_bits(int32_t *shared, int32_t bits) {
  const int32_t seen = hb_peek(shared);
  if ((seen & bits) == bits) {
    return seen;
  }
#if defined(__CUDA_ARCH__)
  return atomicOr(shared, bits);
#elif !HB_GNU
  return _InterlockedOr((long *)shared, bits);
#else
  return __atomic_fetch_or(shared, bits, __ATOMIC_RELAXED);
#endif
}

#endif
