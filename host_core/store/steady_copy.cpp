#include "store/steady_copy.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "store/store.hpp"

namespace swapgate {

namespace {

std::string digest_text(XXH128_hash_t hash) { return concat(hash.high64, "-", hash.low64); }

}  // namespace

std::string digest_of(std::string_view bytes) { return digest_text(XXH3_128bits(bytes.data(), bytes.size())); }

Result<std::string> digest_of_file(const os::Path& file) {
  XXH3_state_t state{};
  XXH3_128bits_reset(&state);
  std::uint64_t size = 0;
  const auto take = [&](std::string_view piece, std::size_t) {
    XXH3_128bits_update(&state, piece.data(), piece.size());
    return (size += piece.size()) <= Store::file_limit_bytes;
  };
  return os::read_pieces(file, take).map([&] { return digest_text(XXH3_128bits_digest(&state)); });
}

Result<std::string> copy_steady(const os::Path& from, const os::Path& to) {
  auto before = os::status_of(from);
  if (!before) return pass_on(before);
  if (!before->is_file) return fail(Failure::not_a_library, os::text_of(from), " is not a file");
  if (before->size > Store::file_limit_bytes)
    return fail(Failure::over_limit, os::text_of(from), " is larger than the limit of 2 GiB");
  auto bytes = os::read_file(from, Store::file_limit_bytes);
  if (!bytes) return bytes;
  auto after = os::status_of(from);
  if (!after) return pass_on(after);
  if (*after != *before || bytes->size() != after->size)
    return fail(Failure::file_changing, os::text_of(from), " changed while it was copied");
  auto copied = os::write_new_file(to, *bytes).and_then([&] { return digest_of_file(to); });
  if (!copied) return pass_on(copied);
  if (*copied != digest_of(*bytes))
    return fail(Failure::damaged, "the copy of ", os::text_of(from), " differs from it");
  return bytes;
}

}  // namespace swapgate
