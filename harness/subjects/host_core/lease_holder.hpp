#pragma once

#include "support/os/process.hpp"
#include "swapgate/outcome.hpp"

namespace swapgate::harness {

// Another process with a lease, as a debugger would be.
struct LeaseHolder {
  os::Child process;
  std::string ids;  // Its own, and that of the child that it forked, if any.
};

Result<LeaseHolder> start_lease_holder(const os::Path& store, GenerationId generation, bool forks);
// That process's main, for the arguments after `--hold`.
int hold_lease(const char* store, const char* generation, std::string_view manner);

}  // namespace swapgate::harness
