#pragma once

#include "host_process.hpp"

namespace swapgate {

// A host that is started ahead of the next rehearsal, so that a reload waits neither for its start nor for its memory.
// Like any other it serves one rehearsal, and has run no module before.
class SpareHost {
 public:
  // Unless one waits already. A failure only makes the next reload start its own. No earlier one may still be running,
  // since the next takes over its checkpoint slots.
  void start(const SupervisorOptions& options, HostBinary& binary, std::size_t state_bytes);
  // Null if none waits, or if it is of another build than this image.
  std::unique_ptr<HostProcess> take(const ImageFacts& image);
  // Ends it, and frees its memory.
  void dismiss();

 private:
  struct Slots {
    Blackboard::Memory memory;
    Blackboard view;
  };

  static Result<Slots> allocate_slots(std::size_t limit_bytes);

  std::optional<Slots> slots_;
  std::unique_ptr<HostProcess> host_;
};

}  // namespace swapgate
