#include "watchdog.hpp"

#include <algorithm>
#include <utility>

namespace swapgate {

std::optional<std::size_t> Watchdog::look(const Blackboard::Page& page, bool owes_progress, Clock::time_point now) {
  const Clock::duration elapsed = std::min<Clock::duration>(now - last_look_.value_or(now), 2 * tick);
  last_look_ = now;
  total_silence_ = owes_progress ? total_silence_ + elapsed : Clock::duration();
  for (std::size_t heartbeat = 0; heartbeat < watched_heartbeats; ++heartbeat) {
    const std::uint64_t beats = page.heartbeats[heartbeat].beats;
    const bool moved = std::exchange(beats_[heartbeat], beats) != beats;
    if (moved) total_silence_ = {};
    silences_[heartbeat] =
        moved || page.heartbeats[heartbeat].step == Step::none ? Clock::duration() : silences_[heartbeat] + elapsed;
  }
  if (std::ranges::max(silences_) < deadline_ && total_silence_ < deadline_) return std::nullopt;
  // The one that fell silent first: the other may be waiting for a lock that it holds.
  const bool loader_first = silences_[Blackboard::loader_heartbeat] > Clock::duration() &&
                            silences_[Blackboard::loader_heartbeat] >= silences_[Blackboard::frame_heartbeat];
  return loader_first ? Blackboard::loader_heartbeat : Blackboard::frame_heartbeat;
}

}  // namespace swapgate
