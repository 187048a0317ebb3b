// Fits MinGW's headers to a clang that stands in for Microsoft's compiler. msvc.py includes it
// first.
#pragma once
#pragma clang system_header

#include <_mingw.h>
#include <sal.h>

#undef __forceinline         // clang has the keyword
#undef __MINGW_INTRIN_INLINE // and the intrinsics

#ifdef __cplusplus
#include <__config>
#undef _LIBCPP_MSVCRT // the C library is still MinGW's
#endif

#ifdef __CUDA__ // CUDA's headers expect this of any clang
extern "C" void *aligned_alloc(size_t, size_t);
#endif
