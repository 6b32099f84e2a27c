#pragma once

#include "gate/scenario/scenario.hpp"

namespace swapgate::harness {

// The part of a generation that is read at run time, and so can be rewritten in a compiled module.
using Stamp = std::vector<std::string>;
Stamp stamp_of(const GenerationPlan& plan);
// As a compiled module holds it.
std::string stamp_bytes(const Stamp& stamp);
void restamp(std::string& module_bytes, const Stamp& stamp);

// Fills in the specimen's module.c.in.
std::string render_source(std::string source_template, const GenerationPlan& plan, const Stamp& stamp,
                          const Subject& subject);

}  // namespace swapgate::harness
