#include "support/digest.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

std::uint64_t swapgate::digest_of(const void* bytes, std::size_t size) noexcept {
  return __builtin_cpu_supports("avx2") ? digest_with_avx2(bytes, size) : XXH3_64bits(bytes, size);
}
