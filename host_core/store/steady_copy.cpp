#include "store/steady_copy.hpp"

#include <cstring>

#include "store/store.hpp"
#include "support/digest.hpp"
#include "support/invariant.hpp"

namespace swapgate {

std::string digest_of(std::string_view bytes) {
  RunningDigest digest;
  digest.add(bytes);
  return digest.text();
}

Result<std::string> digest_of_file(const os::Path& file) {
  RunningDigest digest;
  std::uint64_t size = 0;
  const auto take = [&](std::string_view piece, std::size_t) {
    digest.add(piece);
    return (size += piece.size()) <= Store::file_limit_bytes;
  };
  return os::read_pieces(file, take).map([&] { return digest.text(); });
}

// Each piece is digested while it is in the cache.
Result<SteadyCopy> SteadyCopy::read(const os::Path& file) {
  const auto before = os::status_of(file);
  if (!before) return tl::unexpected(before.error());
  if (!before->is_file) return fail(Failure::not_a_library, os::text_of(file), " is not a file");
  if (before->size > Store::file_limit_bytes)
    return fail(Failure::over_limit, os::text_of(file), " is larger than the limit of 2 GiB");
  SteadyCopy copy(file, before->size);
  RunningDigest digest;
  std::uint64_t size = 0;
  const auto take = [&](std::string_view piece, std::size_t) {
    const std::uint64_t offset = std::exchange(size, size + piece.size());
    if (size > before->size) return false;
    std::memcpy(copy.block_.bytes().data() + offset, piece.data(), piece.size());
    digest.add(piece);
    return true;
  };
  auto after = os::read_pieces(file, take).and_then([&] { return os::status_of(file); });
  if (!after) return pass_on(after);
  if (*after != *before || size != after->size)
    return fail(Failure::file_changing, os::text_of(file), " changed while it was copied");
  copy.digest_ = digest.text();
  return copy;
}

std::string_view SteadyCopy::bytes() const {
  return {reinterpret_cast<const char*>(block_.bytes().data()), block_.bytes().size()};
}

void SteadyCopy::overwrite(std::size_t offset, std::string_view text) {
  invariant(offset <= bytes().size() && text.size() <= bytes().size() - offset, "a copy keeps its size");
  std::memcpy(block_.bytes().data() + offset, text.data(), text.size());
  digest_ = digest_of(bytes());
}

Result<> SteadyCopy::write(const os::Path& file) const {
  auto written = os::write_new_file(file, bytes()).and_then([&] { return digest_of_file(file); });
  if (!written) return pass_on(written);
  if (*written != digest_) return fail(Failure::damaged, "the copy of ", os::text_of(original_), " differs from it");
  return {};
}

}  // namespace swapgate
