#pragma once

#include <string>

#include "support/os/block.hpp"

namespace swapgate {

// Of 128 bits, as text.
std::string digest_of(std::string_view bytes);
Result<std::string> digest_of_file(const os::Path& file);

// The bytes of a file that somebody else may be writing, as they were at one moment.
class SteadyCopy {
 public:
  // Fails if the file changes meanwhile.
  static Result<SteadyCopy> read(const os::Path& file);

  [[nodiscard]] std::string_view bytes() const;
  [[nodiscard]] const std::string& digest() const { return digest_; }
  // Within the bytes.
  void overwrite(std::size_t offset, std::string_view text);
  // Makes a new file of them, and reads that back.
  [[nodiscard]] Result<> write(const os::Path& file) const;

 private:
  SteadyCopy(os::Path original, std::size_t size) : original_(std::move(original)), block_(size) {}

  os::Path original_;
  os::Block block_;
  std::string digest_;
};

}  // namespace swapgate
