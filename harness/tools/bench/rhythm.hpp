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
  bool has_one_entry = false;  // Each frame has begun at the entry, so a pause that ends elsewhere is no wait.
  bool is_steady = false;      // The waits or the frames came evenly. If not, they may be the machine's hiccups.

  // From the calls of a few frames.
  static Rhythm of(std::span<const Sighting> calls);
  // The same, for an engine without a frame limit. Each call that is seen counts as a frame.
  static Rhythm without_waits(std::span<const Sighting> calls);

  // Whether both are steady, and have about the same wait or the same frame rate.
  [[nodiscard]] bool is_like(const Rhythm& other) const;

  // The time between two frames that a reload lies in, or 0 if it is not seen to end. No single gap between calls shows
  // that, since destructors and the engine's hooks are calls too, and part the reload from the wait. The new
  // build's entry may be another.
  [[nodiscard]] Duration gap_around_reload(std::span<const Sighting> sightings, std::uint64_t new_entry) const;
};

}  // namespace swapgate::harness
