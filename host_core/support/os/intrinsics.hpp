// What each compiler spells in its own way.
#pragma once

#if defined _MSC_VER && !defined __clang__
#include <intrin.h>
#define SWAPGATE_RETURN_ADDRESS() _ReturnAddress()
#define SWAPGATE_PREFETCH(address, is_for_writing) _mm_prefetch(static_cast<const char*>(address), _MM_HINT_T0)
#else
#define SWAPGATE_RETURN_ADDRESS() __builtin_return_address(0)
#define SWAPGATE_PREFETCH(address, is_for_writing) __builtin_prefetch(address, is_for_writing)
#endif

namespace swapgate::os {

// Whether the processor and the system can run AVX2 instructions.
bool has_avx2() noexcept;

}  // namespace swapgate::os
