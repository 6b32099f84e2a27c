// The things that an operating system hands out: files, channels, shared memory, watches and children.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace swapgate::os {

// Borrowed. Only the code of one operating system knows what the number means.
enum class Handle : std::intptr_t { none = -1 };

// Closes its handle.
class OwnedHandle {
 public:
  OwnedHandle() = default;
  explicit OwnedHandle(Handle handle) : handle_(handle) {}
  OwnedHandle(OwnedHandle&& other) noexcept : handle_(std::exchange(other.handle_, Handle::none)) {}
  OwnedHandle& operator=(OwnedHandle other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~OwnedHandle();

  [[nodiscard]] Handle get() const { return handle_; }
  explicit operator bool() const { return handle_ != Handle::none; }

 private:
  Handle handle_ = Handle::none;
};

// Handles to wait on together. A channel is ready when it can be read, a watch when it has news, and a child when it
// has ended.
class WaitSet {
 public:
  WaitSet() = default;
  WaitSet(std::initializer_list<Handle> handles) : handles_(handles) {}

  // Handle::none is never ready.
  void add(Handle handle) { handles_.push_back(handle); }
  // The position of the first that is ready, or nothing at the timeout.
  std::optional<std::size_t> wait(std::chrono::milliseconds timeout) const;  // NOLINT(modernize-use-nodiscard)

 private:
  std::vector<Handle> handles_;
};

}  // namespace swapgate::os
