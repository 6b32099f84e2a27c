// Trouble of the machine is never a subject's finding. Each of these throws if it finds any.
#pragma once

#include "gate/generator/generator.hpp"

namespace swapgate::harness {

// Modules are loaded from below this folder.
void require_executable(const Path& folder);
// After a scenario has failed in this folder.
void rule_out_machine(const Scenario& scenario, const Path& folder, const Generator& generator);

}  // namespace swapgate::harness
