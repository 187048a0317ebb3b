// The compiler's dialects, for code that the CPU and CUDA paths share.
#ifndef HAUBERK_RUNTIME_PORTABLE_H
#define HAUBERK_RUNTIME_PORTABLE_H

#include "hauberk/base.h"

#include <assert.h>

// HB_SHARED marks per-element arithmetic that compiles for both the host and the device.
#if defined(__CUDACC__)
#define HB_SHARED static __host__ __device__ __forceinline__
#elif defined(_MSC_VER)
#define HB_SHARED static __forceinline
#else
#define HB_SHARED static inline __attribute__((always_inline))
#endif

// HB_TARGET_AVX2 marks a function that may run only when hb_has_avx2() says so.
#if defined(__GNUC__) && defined(__x86_64__)
#define HB_AVX2 1
#define HB_TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#else
#define HB_AVX2 0
#define HB_TARGET_AVX2
#endif

#if defined(__GNUC__)
#define HB_PRINTF(text, first) __attribute__((format(printf, text, first)))
#else
#define HB_PRINTF(text, first)
#endif

// HB_UNROLL comes before a short loop whose counter must become a constant.
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define HB_UNROLL _Pragma("unroll")
#elif defined(__GNUC__) && !defined(__CUDACC__)
#define HB_UNROLL _Pragma("GCC unroll 16")
#else
#define HB_UNROLL
#endif

// HB_SHORT_LOOP comes before one that mostly runs a few times, which the card must not unroll.
#if defined(__CUDA_ARCH__)
#define HB_SHORT_LOOP _Pragma("unroll 1")
#else
#define HB_SHORT_LOOP
#endif

// HB_AS_VECTORS comes before a short loop that would be unrolled before it could be vectorised.
#if defined(__GNUC__) && !defined(__CUDACC__)
#define HB_AS_VECTORS _Pragma("GCC unroll 1")
#define HB_PREFETCH(address) __builtin_prefetch(address)
#else
#define HB_AS_VECTORS
#define HB_PREFETCH(address) ((void)(address))
#endif

// States what the library's own code guarantees. A caller's mistake is an error, never this. It is
// checked on the CPU in builds without NDEBUG, such as the sanitizers'.
#if defined(__CUDA_ARCH__)
#define HB_ASSERT(condition) ((void)0)
#else
#define HB_ASSERT(condition) assert(condition)
#endif

#define HB_MIN(a, b) ((a) < (b) ? (a) : (b))
#define HB_MAX(a, b) ((a) > (b) ? (a) : (b))
#define HB_CLAMP(value, least, most) HB_MIN(HB_MAX(value, least), most)

HB_SHARED int64_t hb_divide_up(int64_t count, int64_t step) { return (count + step - 1) / step; }

#endif
