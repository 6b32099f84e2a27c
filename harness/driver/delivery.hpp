// What the harness does to module files: hands them over whole or cut short, and damages published ones.
#pragma once

#include "generator/generator.hpp"

namespace swapgate::harness {

// Puts the module where the action says, under `folder`, and returns its path.
Path deliver(const Artifact& artifact, const Action& action, const Path& folder);
// Finds a generation in a store by its stamp.
void damage(const Path& store, const GenerationPlan& generation, const std::string& how);

}  // namespace swapgate::harness
