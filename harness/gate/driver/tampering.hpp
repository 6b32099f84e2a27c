// What the harness does to a subject's files behind its back.
#pragma once

#include "gate/generator/generator.hpp"

namespace swapgate::harness {

// Finds a generation in a store by its stamp, and damages it: "deleting", "manifest", or else by changing a byte.
void damage(const Path& store, const GenerationPlan& generation, const std::string& how);

// Saves a generation's source in a project, as one kind of text editor does: "saving", "renaming" or "new-folder".
// The editor's own files go into `scratch`.
void save_source(const Generator& generator, const Scenario& scenario, const GenerationPlan& plan, const Path& project,
                 const Path& scratch, const std::string& way);

}  // namespace swapgate::harness
