// clang's header, less one declaration that MinGW makes in another way.
#pragma once
#pragma clang system_header

#include <setjmp.h>
#define _setjmp unused_setjmp
#include_next <intrin.h>
#undef _setjmp
