#include <algorithm>

#include "support/os/file.hpp"
#include "support/os/large_file.hpp"
#include "support/text.hpp"

namespace swapgate::os {

Result<std::string> read_file(const Path& path, std::size_t limit_bytes) {
  std::string bytes;
  auto read = read_pieces(path, [&](std::string_view piece, std::size_t file_size) {
    if (bytes.empty()) bytes.reserve(std::min(file_size, limit_bytes));
    return bytes.append(piece).size() <= limit_bytes;
  });
  if (!read) return pass_on(read);
  if (bytes.size() > limit_bytes)
    return fail(Failure::over_limit, text_of(path), " is larger than the limit of ", limit_bytes, " bytes");
  return bytes;
}

Result<> write_new_file(const Path& path, std::string_view bytes) {
  return NewFile::create(path, bytes.size()).and_then([&](const NewFile& file) { return file.append(bytes); });
}

}  // namespace swapgate::os
