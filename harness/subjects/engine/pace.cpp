#include "subjects/engine/pace.hpp"

#include <algorithm>

#include "system/clock.hpp"

namespace swapgate::harness {
namespace {

using namespace std::chrono_literals;
using Duration = Pace::Duration;

// An engine that has missed this many reloads is known to be broken, and is no longer given extra time.
constexpr int misses_with_grace = 3;

void keep_recent(std::deque<Duration>& recent, Duration sample) {
  constexpr std::size_t kept = 63;
  recent.push_back(sample);
  if (recent.size() > kept) recent.pop_front();
}

}  // namespace

void Pace::note_reload(Duration latency) { keep_recent(latencies_, latency); }

void Pace::note_frame(Duration gap) { keep_recent(frames_, gap); }

Duration Pace::usual_latency() const { return median_of(latencies_); }

Duration Pace::usual_frame() const { return median_of(frames_); }

Duration Pace::start_deadline() const { return timeout_ != 0s ? 10 * timeout_ : 30s; }

Duration Pace::reload_deadline() const {
  if (timeout_ != 0s) return timeout_;
  if (!is_learnt()) return 10s;
  const Duration least = misses_ < misses_with_grace ? 1500ms : 400ms;
  return std::max(least, 5 * (std::ranges::max(latencies_) + usual_frame()));
}

Duration Pace::attempt_deadline() const { return timeout_ != 0s || is_learnt() ? reload_deadline() : 3s; }

Duration Pace::grace_for_a_stall() const { return timeout_ == 0s && misses_ < misses_with_grace ? 2s : 0s; }

Duration Pace::longest_frame() const { return std::max<Duration>(200ms, 4 * usual_frame()); }

}  // namespace swapgate::harness
