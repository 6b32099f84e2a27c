#pragma once

#include <memory>

#include "image/image.hpp"
#include "support/os/file.hpp"

namespace swapgate {

using ImageRef = std::shared_ptr<const ImageFacts>;

// The host's executable, which the IDE may build again at any time.
class HostBinary {
 public:
  explicit HostBinary(os::Path path) : path_(std::move(path)) {}

  [[nodiscard]] const os::Path& path() const { return path_; }
  void move_to(os::Path path) { path_ = std::move(path); }
  // Reads the file only if it has changed.
  Result<ImageRef> facts();

 private:
  os::Path path_;
  os::FileStatus status_;
  ImageRef facts_;
};

}  // namespace swapgate
