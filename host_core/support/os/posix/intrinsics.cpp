#include "support/os/intrinsics.hpp"

bool swapgate::os::has_avx2() noexcept { return __builtin_cpu_supports("avx2"); }
