// Gets the machine ready for a subject that has a sanitizer.
#pragma once

#include "gate/generator/toolchain.hpp"

namespace swapgate::harness {

// Whether this is a program or a library that was built with a sanitizer.
bool has_sanitizer(const Path& file);

// If the modules have a sanitizer, or a program that the command names, all that this process starts from now on has
// the same addresses each time. Throws SanitizerTrouble if the sanitizer of such a program still cannot start.
// Returns whether there is a sanitizer.
bool prepare_for_sanitizers(const Words& command, bool has_sanitized_modules);

}  // namespace swapgate::harness
