#pragma once

#include "scenario/scenario.hpp"

namespace swapgate::harness {

// The part of a generation that is read at run time, and so can be rewritten in a compiled module.
std::string stamp_of(const GenerationPlan& plan);
void restamp(std::string& module_bytes, const std::string& stamp);

// Fills in the specimen's module.c.in.
std::string render_source(std::string source_template, const GenerationPlan& plan, const std::string& stamp,
                          const Path& dialect);

}  // namespace swapgate::harness
