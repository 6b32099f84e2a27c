// Trouble of the machine is never a subject's finding.
#pragma once

#include "gate/generator/generator.hpp"

namespace swapgate::harness {

// After a scenario has failed in this folder. Throws if it finds any.
void rule_out_machine(const Scenario& scenario, const Path& folder, const Generator& generator);

}  // namespace swapgate::harness
