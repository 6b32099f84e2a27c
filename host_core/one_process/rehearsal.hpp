// A rehearsal is a host with the engine's tables, in a copy of the engine's process.
#pragma once

#include "support/os/process.hpp"
#include "swapgate/runtime.hpp"

namespace swapgate::one_process {

// In the engine, at the open: all that a rehearsal needs to know of it.
std::string rehearsal_brief(const RuntimeOptions& options);
// In the helper. `passed` is what a supervisor passes to a host.
Result<os::Child> start_rehearsal(const std::string& brief, const std::vector<os::Handle>& passed);

}  // namespace swapgate::one_process
