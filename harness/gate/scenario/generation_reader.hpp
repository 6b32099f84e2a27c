#pragma once

#include "documents/document.hpp"
#include "gate/scenario/scenario.hpp"

namespace swapgate::harness {

GenerationPlan read_generation(const Node& node, int number);
// Lower-case letters, digits and `others`; such a name is safe in a path, in C source and on a command line.
std::string checked_name(const Node& where, std::string_view name, std::string_view others = "-_");

}  // namespace swapgate::harness
