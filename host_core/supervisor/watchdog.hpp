#pragma once

#include <array>
#include <chrono>
#include <optional>

#include "runtime/blackboard.hpp"

namespace swapgate {

// Tells a hang from slow progress, by a host's heartbeats. Jobs may take as long as they like.
class Watchdog {
 public:
  using Clock = std::chrono::steady_clock;
  // How often to look. Longer gaps count as no more than two of these: the supervisor was held up too.
  static constexpr std::chrono::milliseconds tick{50};

  explicit Watchdog(std::chrono::milliseconds deadline) : deadline_(deadline) {}

  // The heartbeat that is stuck, if one is. `owes_progress`: the host is playing or has a request to answer.
  std::optional<std::size_t> look(const Blackboard::Page& page, bool owes_progress, Clock::time_point now);
  void forgive() {
    silences_ = {};
    total_silence_ = {};
  }

 private:
  static constexpr std::size_t watched_heartbeats = Blackboard::first_job_heartbeat;

  Clock::duration deadline_;
  std::optional<Clock::time_point> last_look_;
  std::array<std::uint64_t, watched_heartbeats> beats_{};
  std::array<Clock::duration, watched_heartbeats> silences_{};
  Clock::duration total_silence_{};
};

}  // namespace swapgate
