// Loaded libraries, and the things in a process that can point into one.
#pragma once

#include <memory>
#include <set>
#include <string>

#include "swapgate/os/memory.hpp"

namespace swapgate::os {

class Library {
 public:
  // Binds every import at once, and runs the library's constructors.
  static Result<Library> open(const Path& path);

  [[nodiscard]] void* symbol(const char* name) const;
  [[nodiscard]] AddressRange range() const { return range_; }
  // True if the image is gone. The loader reports success either way.
  bool close() noexcept;
  // Leaves the image mapped until the process ends.
  void abandon() noexcept;

 private:
  struct Closer {
    void operator()(void* handle) const noexcept;
  };

  std::unique_ptr<void, Closer> handle_;
  std::string path_;
  AddressRange range_;
};

Result<std::set<int>> live_threads();
std::set<int> live_thread_keys();
Result<std::set<int>> open_descriptors();
// What a descriptor of this process refers to.
Result<std::string> describe_descriptor(int number);
// A signal whose handler lies in the range, or 0.
int signal_handled_in(AddressRange range);

}  // namespace swapgate::os
