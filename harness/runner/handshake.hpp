#pragma once

#include "runner/case.hpp"

namespace swapgate::harness {

// Prepares a subject, and has it load one good module, run frames and stop. If it cannot, its adapter or dialect is
// broken, and no scenario may be blamed on its reloader: this throws.
void shake_hands(const CaseContext& context);

}  // namespace swapgate::harness
