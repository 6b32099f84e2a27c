#include "support/digest.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "support/os/intrinsics.hpp"
#include "swapgate/outcome.hpp"

namespace swapgate {

std::uint64_t digest_of(const void* bytes, std::size_t size) noexcept {
  return os::has_avx2() ? digest_with_avx2(bytes, size) : XXH3_64bits(bytes, size);
}

struct RunningDigest::State {
  XXH3_state_t xxh3{};
};

RunningDigest::RunningDigest() : state_(std::make_unique<State>()) { XXH3_128bits_reset(&state_->xxh3); }

RunningDigest::~RunningDigest() = default;

void RunningDigest::add(std::string_view bytes) noexcept {
  if (os::has_avx2()) {
    add_to_digest_with_avx2(&state_->xxh3, bytes.data(), bytes.size());
  } else {
    XXH3_128bits_update(&state_->xxh3, bytes.data(), bytes.size());
  }
}

std::string RunningDigest::text() const {
  const XXH128_hash_t hash = XXH3_128bits_digest(&state_->xxh3);
  return concat(hash.high64, "-", hash.low64);
}

}  // namespace swapgate
