#pragma once

#include "gate/driver/driver.hpp"
#include "results/output_folder.hpp"

namespace swapgate::harness {

// What is known of a subject before any scenario.
struct Handshake {
  std::set<std::string> verbs;
  std::string build;  // A digest.
};

// Prepares a subject, and has it load one good module, run frames and stop. If it cannot, its adapter or dialect is
// broken, and no scenario may be blamed on its reloader: this throws. A built-in subject only says hello, since its
// adapter is tested and its every failure is a finding.
Handshake shake_hands(const Subject& subject, const Generator& generator, const OutputFolder& output);

}  // namespace swapgate::harness
