// Compiled with -mavx2.
#include "support/digest.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

std::uint64_t swapgate::digest_with_avx2(const void* bytes, std::size_t size) noexcept {
  return XXH3_64bits(bytes, size);
}

void swapgate::add_to_digest_with_avx2(void* state, const void* bytes, std::size_t size) noexcept {
  XXH3_128bits_update(static_cast<XXH3_state_t*>(state), bytes, size);
}
