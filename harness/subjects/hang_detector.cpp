#include "subjects/hang_detector.hpp"

#include <algorithm>
#include <utility>

#include "swapgate/outcome.hpp"

namespace swapgate::harness {

std::optional<HangDetector::Hang> HangDetector::look(const ProcessActivity& activity,
                                                     const Circumstances& circumstances) {
  using namespace std::chrono_literals;
  clock_.advance(activity);
  if (clock_.elapsed() > circumstances.patience)
    return Hang{.how = concat("within ", circumstances.patience.count(), " s")};

  // The threads are not read at one instant, so each proof needs two looks with no progress between them.
  const bool has_news = circumstances.observations != std::exchange(observations_, circumstances.observations);
  const bool has_progressed =
      has_news || activity.effects != at_last_progress_.effects || activity.threads != at_last_progress_.threads;
  if (has_progressed) at_last_progress_ = activity;
  const bool stays_deadlocked = std::exchange(was_deadlocked_, activity.is_deadlocked) && activity.is_deadlocked;
  if (has_progressed || activity.has_alarm) return std::nullopt;
  if (circumstances.is_in_planted_hang) {
    // Another thread or process may be a watchdog.
    if (activity.threads == 1) return Hang{.is_proven = true, .how = "its only thread is in the module, for good"};
  } else if (activity.processes == 1) {
    const auto spin_limit = std::max(circumstances.is_provoked ? 400ms : 3000ms, 20 * circumstances.slowest_answer);
    if (activity.processor_time - at_last_progress_.processor_time > spin_limit)
      return Hang{.is_proven = true, .how = "it spins, and touches no new memory and no file"};
  }
  if (stays_deadlocked) return Hang{.is_proven = true, .how = "each of its threads waits for a lock"};
  return std::nullopt;
}

}  // namespace swapgate::harness
