// Compiled with -mavx2.
#include "support/digest.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

std::uint64_t swapgate::digest_with_avx2(const void* bytes, std::size_t size) noexcept {
  return XXH3_64bits(bytes, size);
}
