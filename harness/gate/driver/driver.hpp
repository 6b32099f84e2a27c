// Takes a subject through a scenario's steps, and records what happens. It decides when to stop waiting, and leaves
// every verdict to the oracle.
#pragma once

#include <functional>

#include "gate/evidence/timeline.hpp"
#include "gate/generator/generator.hpp"
#include "subjects/observer.hpp"

namespace swapgate::harness {

// How long a scenario of hundreds of reloads may go on with an unmodified engine, which sets its own pace.
enum class Repetition : bool { in_full, for_some_seconds };

struct DriveOptions {
  Path folder;  // Absolute, and empty.
  std::vector<std::string> environment;
  std::function<void()> on_idle;  // From here on the scenario mostly waits.
  bool is_handshake = false;      // No reload closes it.
  bool is_debugging = false;
  Repetition repetition = Repetition::in_full;
  MakeObserver make_observer;  // Optional.
  std::function<void(int process)> on_debug_stop;
};

// Starts the subject only to hear its hello.
std::set<std::string> ask_for_verbs(const Subject& subject, const Target& target, const DriveOptions& options);

// Ends every child of this process, so each scenario needs a process of its own.
Evidence drive(const Scenario& scenario, const Subject& subject, const Generator& generator, DriveOptions options);

}  // namespace swapgate::harness
