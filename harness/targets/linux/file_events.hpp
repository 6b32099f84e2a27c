// Linux's inotify.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "system/files.hpp"

namespace swapgate::harness {

// A queue of what happens to some files and folders.
class FileEvents {
 public:
  struct Event {
    std::uint32_t mask = 0;
    std::string name;  // In a watched folder. Empty for a watched file.
  };

  // Both throw if the system refuses.
  FileEvents();
  void watch(const Path& path, std::uint32_t mask);

  [[nodiscard]] os::Handle handle() const { return queue_.get(); }
  // Those that have come since the last call. It does not wait.
  std::vector<Event> take();

 private:
  os::OwnedHandle queue_;
};

}  // namespace swapgate::harness
