// What a subject is told through its environment.
#pragma once

#include "gate/scenario/scenario.hpp"

namespace swapgate::harness {

// The deadlines and settings of a scenario, the sanitizers' options, and where the specimen finds the harness.
std::vector<std::string> environment_for(const Scenario& scenario, const Path& witness_folder, std::size_t play,
                                         bool is_debugging);

}  // namespace swapgate::harness
