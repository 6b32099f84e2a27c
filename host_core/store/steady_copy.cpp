#include "store/steady_copy.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "store/store.hpp"

namespace swapgate {

std::string digest_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return concat(hash.high64, "-", hash.low64);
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
  const std::string digest = digest_of(*bytes);
  bytes = os::write_new_file(to, *bytes).and_then([&] { return os::read_file(to, Store::file_limit_bytes); });
  if (bytes && digest_of(*bytes) != digest)
    return fail(Failure::damaged, "the copy of ", os::text_of(from), " differs from it");
  return bytes;
}

}  // namespace swapgate
