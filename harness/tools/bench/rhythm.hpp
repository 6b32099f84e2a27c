// Tells an unmodified engine's frames from its reloads, by when it is seen to execute its module.
#pragma once

#include <span>
#include <vector>

#include "subjects/engine/board.hpp"

namespace swapgate::harness {

// How an engine plays while it does not reload.
struct Rhythm {
  using Duration = std::chrono::steady_clock::duration;

  Duration wait{};   // From the end of a frame to the next.
  Duration frame{};  // From a frame's first call to its last.
  std::uint64_t entry = 0;
  int thread = 0;

  // From the calls of a few frames.
  static Rhythm of(std::span<const Sighting> calls);

  // The time between two frames that a reload lies in, or 0 if it is not seen to end. No single gap between calls shows
  // that, since destructors and the engine's hooks are calls too, and part the reload from the wait.
  [[nodiscard]] Duration gap_around_reload(std::span<const Sighting> sightings) const;
};

}  // namespace swapgate::harness
