#pragma once

#include <optional>
#include <string>

#include "targets/linux/activity.hpp"

namespace swapgate::harness {

// Tells, during one wait, a subject that hangs from one that is slow or is kept waiting by the machine.
class HangDetector {
 public:
  // What the evidence so far says.
  struct Circumstances {
    bool is_in_planted_hang = false;  // Its last event is a hang that never ends by itself.
    bool is_provoked = false;         // A fault has fired, or it has been given a damaged file.
    std::chrono::milliseconds slowest_answer{0};
    std::chrono::seconds patience{0};
    std::size_t observations = 0;
  };

  struct Hang {
    bool is_proven = false;  // Otherwise patience ran out.
    std::string how;
  };

  // To be called a few times a second.
  std::optional<Hang> look(const ProcessActivity& activity, const Circumstances& circumstances);
  [[nodiscard]] std::chrono::milliseconds waited() const { return clock_.elapsed(); }

 private:
  OwnClock clock_;
  ProcessActivity at_last_progress_;
  std::size_t observations_ = 0;
  bool was_deadlocked_ = false;
};

}  // namespace swapgate::harness
