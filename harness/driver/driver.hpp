// Takes a subject through a scenario's steps, and gathers the evidence.
#pragma once

#include <functional>

#include "generator/generator.hpp"
#include "oracle/timeline.hpp"

namespace swapgate::harness {

struct DriveOptions {
  Path folder;  // Absolute, and empty.
  std::vector<std::string> environment;
  std::function<void()> on_idle;  // From here on the scenario mostly waits out a hang.
  bool is_handshake = false;      // No reload closes it.
  bool debugging = false;
  bool traces = false;
  std::function<void(int process)> on_debug_stop;
};

struct Skipped {
  std::string reason;
};

// Starts the subject only to hear its hello.
std::set<std::string> ask_for_verbs(const Subject& subject, const DriveOptions& options);

// Ends every child of this process, so each scenario needs a process of its own.
std::variant<Evidence, Skipped> drive(const Scenario& scenario, const Subject& subject, const Generator& generator,
                                      DriveOptions options);

}  // namespace swapgate::harness
