// Shared libraries in this process.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "support/os/memory.hpp"

namespace swapgate::os {

class Library {
 public:
  // Binds every import at once, and runs the library's constructors.
  static Result<Library> open(const Path& path);
  // Whether a library that asked for this name would get one that is loaded.
  static bool is_loaded(const std::string& name);

  // Takes the page faults now that its code would take. It may do nothing.
  void touch_pages() const;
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

// The files of the libraries that this process has loaded, as the loader found them.
std::vector<Path> loaded_libraries();

}  // namespace swapgate::os
