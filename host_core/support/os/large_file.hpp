// Writing and reading a file with no copy of all its bytes in this process's memory.
#pragma once

#include <memory>

#include "support/os/file.hpp"

namespace swapgate::os {

// A file that is written in pieces. It is read-only from the start.
class NewFile {
 public:
  // Fails if the file exists.
  static Result<NewFile> create(const Path& path, std::uint64_t expected_size);
  [[nodiscard]] Result<> append(std::string_view bytes) const;

 private:
  NewFile(Path path, OwnedHandle file) : path_(std::move(path)), file_(std::move(file)) {}

  Path path_;
  OwnedHandle file_;
};

// The bytes of a file. It may be a mapping, which faults if the file is cut short, so it is only for a file that this
// process has just made in a folder of its own. The file may be renamed or removed meanwhile.
class FileView {
 public:
  static Result<FileView> open(const Path& path);
  [[nodiscard]] std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
  std::shared_ptr<const void> owner_;
};

}  // namespace swapgate::os
