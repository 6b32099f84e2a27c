// Tells that something has happened in some folders, but not what: events get lost and come in any order.
#pragma once

#include "support/os/file.hpp"

namespace swapgate::os {

class FolderWatch {
 public:
  static Result<FolderWatch> create();

  // Not its subfolders. Adding one again, or one that is gone, does nothing.
  Result<> add(const Path& folder);
  // For a WaitSet.
  [[nodiscard]] Handle handle() const { return events_.get(); }
  // Whether anything has since the last time.
  bool drain();

 private:
  OwnedHandle events_;
};

// Whether any process has the file open for writing. It is false where the system does not say.
bool is_being_written(const Path& file);

}  // namespace swapgate::os
