#include "support/digest.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "support/os/intrinsics.hpp"

std::uint64_t swapgate::digest_of(const void* bytes, std::size_t size) noexcept {
  return os::has_avx2() ? digest_with_avx2(bytes, size) : XXH3_64bits(bytes, size);
}
