#include "store/steady_copy.hpp"

#include "store/store.hpp"
#include "support/digest.hpp"
#include "support/os/large_file.hpp"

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

// Each piece is digested and written while it is in the processor's cache.
Result<std::string> copy_steady(const os::Path& from, const os::Path& to) {
  auto before = os::status_of(from);
  if (!before) return pass_on(before);
  if (!before->is_file) return fail(Failure::not_a_library, os::text_of(from), " is not a file");
  if (before->size > Store::file_limit_bytes)
    return fail(Failure::over_limit, os::text_of(from), " is larger than the limit of 2 GiB");
  auto copy = os::NewFile::create(to, before->size);
  if (!copy) return pass_on(copy);
  RunningDigest digest;
  std::uint64_t size = 0;
  Result<> written;
  auto read = os::read_pieces(from, [&](std::string_view piece, std::size_t) {
    digest.add(piece);
    written = copy->append(piece);
    return written && (size += piece.size()) <= before->size;
  });
  auto after = read.and_then([&] { return written; }).and_then([&] { return os::status_of(from); });
  if (!after) return pass_on(after);
  if (*after != *before || size != after->size)
    return fail(Failure::file_changing, os::text_of(from), " changed while it was copied");
  return digest.text();
}

Result<> copy_and_read_back(const os::Path& from, const os::Path& to) {
  auto digest = copy_steady(from, to);
  if (!digest) return pass_on(digest);
  auto copied = digest_of_file(to);
  if (!copied) return pass_on(copied);
  if (*copied != *digest) return fail(Failure::damaged, "the copy of ", os::text_of(from), " differs from it");
  return {};
}

}  // namespace swapgate
