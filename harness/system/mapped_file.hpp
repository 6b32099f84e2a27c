#pragma once

#include <memory>

#include "system/files.hpp"

namespace swapgate::harness {

// The bytes of a file, mapped for reading. Copies share them.
class MappedFile {
 public:
  // Throws if it is no regular file, or cannot be read.
  explicit MappedFile(const Path& path);

  [[nodiscard]] std::string_view bytes() const { return bytes_; }

 private:
  std::shared_ptr<void> storage_;  // Owns the bytes.
  std::string_view bytes_;
};

}  // namespace swapgate::harness
