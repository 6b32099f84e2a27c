#pragma once

#include <map>

#include "runtime/blackboard.hpp"
#include "support/os/file.hpp"

namespace swapgate {

// The wait of a host that was started before there was anything to rehearse.
class Standby {
 public:
  // Takes the page faults that the rehearsal would take.
  explicit Standby(Blackboard& blackboard);

  // Whether a host that was started now might get other libraries than this one has.
  [[nodiscard]] bool is_outdated() const;

 private:
  std::int64_t start_ns_;
  std::map<os::Path, os::FileStatus> libraries_;
};

}  // namespace swapgate
