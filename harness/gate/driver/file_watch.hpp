#pragma once

#include <string>
#include <vector>

#include "targets/linux/file_events.hpp"

namespace swapgate::harness {

// Wakes the driver when the specimen witnesses something, and sees how entries come into the subject's store.
class FileWatch {
 public:
  explicit FileWatch(const Path& events_file);

  void watch_store(const Path& store);
  [[nodiscard]] os::Handle handle() const { return events_.handle(); }
  void drain();
  std::vector<std::string> take_made_in_place();

 private:
  FileEvents events_;
  std::vector<std::string> made_in_place_;
};

}  // namespace swapgate::harness
