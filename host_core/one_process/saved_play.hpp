#pragma once

#include "runtime/blackboard.hpp"
#include "support/os/file.hpp"

namespace swapgate::one_process {

// The last checkpoint of an engine that ended without a close, as a file in the store. The helper outlives the engine
// and writes it, so that it costs a frame nothing.
class SavedPlay {
 public:
  // Waits a moment for the helper of an engine that has only just crashed.
  static Result<SavedPlay> claim(const os::Path& store);

  // A file that is damaged is left out.
  void restore_to(const Blackboard& blackboard) const;
  void save_from(const Blackboard& blackboard) const;
  void discard() const;

 private:
  SavedPlay(os::Path file, os::OwnedHandle lock) : file_(std::move(file)), lock_(std::move(lock)) {}

  os::Path file_;
  os::OwnedHandle lock_;
};

}  // namespace swapgate::one_process
