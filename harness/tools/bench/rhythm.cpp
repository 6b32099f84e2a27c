#include "tools/bench/rhythm.hpp"

#include <algorithm>
#include <utility>

#include "system/clock.hpp"

namespace swapgate::harness {
namespace {

// Sightings with no pause between them.
using Burst = std::span<const Sighting>;

// However long the loader takes between two of its steps, that is no pause.
std::vector<Burst> bursts_in(std::span<const Sighting> sightings, Rhythm::Duration least_pause) {
  const auto is_pause = [&](const Sighting& one, const Sighting& next) {
    return next.time - one.time >= least_pause && (one.is_a_call || next.is_a_call);
  };
  std::vector<Burst> bursts;
  for (auto begin = sightings.begin(); begin != sightings.end();) {
    auto end = std::adjacent_find(begin, sightings.end(), is_pause);
    if (end != sightings.end()) ++end;
    bursts.emplace_back(std::exchange(begin, end), end);
  }
  return bursts;
}

}  // namespace

Rhythm Rhythm::of(std::span<const Sighting> calls) {
  if (calls.size() < 2) return {};
  Duration longest{};
  for (std::size_t next = 1; next < calls.size(); ++next)
    longest = std::max(longest, calls[next].time - calls[next - 1].time);
  const std::vector<Burst> frames = bursts_in(calls, longest / 2);
  std::vector<Duration> waits;
  std::vector<Duration> lengths;
  for (std::size_t next = 1; next < frames.size(); ++next) {
    waits.push_back(frames[next].front().time - frames[next - 1].back().time);
    lengths.push_back(frames[next].back().time - frames[next].front().time);
  }
  const Sighting& first_call = frames.back().front();
  return {median_of(waits), median_of(lengths), first_call.offset, first_call.thread};
}

Rhythm::Duration Rhythm::gap_around_reload(std::span<const Sighting> sightings) const {
  // What another thread loads holds no frame.
  std::vector<Sighting> own;
  std::ranges::copy_if(sightings, std::back_inserter(own), [&](const Sighting& each) { return each.thread == thread; });
  const std::vector<Burst> bursts = bursts_in(own, wait / 2);
  const auto loaded = std::ranges::find(sightings, Sighting::Kind::loaded, &Sighting::kind);
  const auto is_of_a_frame = [&](const Sighting& each) {
    return each.is_a_call && (each.offset == entry || (loaded != sightings.end() && each.stamp == loaded->stamp));
  };
  Duration longest{};
  for (auto burst = bursts.begin(); burst != bursts.end(); ++burst) {
    if (std::ranges::all_of(*burst, &Sighting::is_a_call)) continue;
    // A pause that comes before this turn's frame belongs to the reload too.
    const auto with_frame =
        std::find_if(burst, bursts.end(), [&](Burst each) { return std::ranges::any_of(each, is_of_a_frame); });
    if (bursts.end() - with_frame < 2) break;
    // So does what the pause before it has beyond the usual wait, in which the engine may have copied the file.
    auto begin = burst->front().time;
    if (burst != bursts.begin()) begin = std::min(begin, std::prev(burst)->back().time + wait);
    longest = std::max(longest, std::next(with_frame)->front().time - begin - frame);
  }
  return longest;
}

}  // namespace swapgate::harness
