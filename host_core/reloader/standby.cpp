#include "reloader/standby.hpp"

#include <algorithm>

#include "support/os/copies.hpp"
#include "support/os/loader.hpp"

namespace swapgate {

Standby::Standby(Blackboard& blackboard) : start_ns_(blackboard.page().standby.start_ns) {
  os::name_this_process("swapgate-spare");  // So that nobody who picks the host by its name gets this one.
  blackboard.prepare_to_rehearse(blackboard.page().standby.state_bytes);
  if (start_ns_ == 0) return;
  for (const os::Path& file : os::loaded_libraries()) libraries_[file] = os::status_of(file).value_or(os::FileStatus());
}

// A library may also have changed between its load and the first look at it.
bool Standby::is_outdated() const {
  return std::ranges::any_of(libraries_, [&](const auto& library) {
    const auto& [file, status] = library;
    return status.changed_ns >= start_ns_ || os::status_of(file) != status;
  });
}

}  // namespace swapgate
