#pragma once

#include <functional>
#include <memory>

#include "image/image.hpp"
#include "support/os/process.hpp"

namespace swapgate {

using ImageRef = std::shared_ptr<const ImageFacts>;

// The host's executable, which the IDE may build again at any time.
class HostBinary {
 public:
  explicit HostBinary(os::Path path) : path_(std::move(path)) {}
  using Launcher = std::function<Result<os::Child>(const os::Command&)>;
  // For a host that never changes, and is started in a way of its own.
  HostBinary(ImageFacts facts, Launcher launcher)
      : facts_(std::make_shared<const ImageFacts>(std::move(facts))), launcher_(std::move(launcher)) {}

  [[nodiscard]] const os::Path& path() const { return path_; }
  void move_to(os::Path path) { path_ = std::move(path); }
  [[nodiscard]] bool may_change() const { return !launcher_; }
  // Reads the file only if it has changed.
  Result<ImageRef> facts();
  [[nodiscard]] Result<os::Child> launch(const os::Command& command) const {
    return launcher_ ? launcher_(command) : os::Child::spawn(command);
  }

 private:
  os::Path path_;
  os::FileStatus status_;
  ImageRef facts_;
  Launcher launcher_;
};

}  // namespace swapgate
