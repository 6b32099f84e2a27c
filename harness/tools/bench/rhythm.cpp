#include "tools/bench/rhythm.hpp"

#include <algorithm>
#include <utility>

#include "system/clock.hpp"

namespace swapgate::harness {
namespace {

// Sightings with no pause between them.
using Burst = std::span<const Sighting>;

std::vector<Burst> bursts_in(std::span<const Sighting> sightings, const auto& is_pause) {
  std::vector<Burst> bursts;
  for (auto begin = sightings.begin(); begin != sightings.end();) {
    auto end = std::adjacent_find(begin, sightings.end(), is_pause);
    if (end != sightings.end()) ++end;
    bursts.emplace_back(std::exchange(begin, end), end);
  }
  return bursts;
}

std::vector<Rhythm::Duration> gaps_between(std::span<const Sighting> calls) {
  std::vector<Rhythm::Duration> gaps;
  for (std::size_t next = 1; next < calls.size(); ++next) gaps.push_back(calls[next].time - calls[next - 1].time);
  return gaps;
}

bool is_near(Rhythm::Duration time, Rhythm::Duration usual) { return abs(time - usual) <= usual / 6; }

bool are_mostly_even(const std::vector<Rhythm::Duration>& times) {
  const Rhythm::Duration usual = median_of(times);
  const auto even = std::ranges::count_if(times, [&](Rhythm::Duration each) { return is_near(each, usual); });
  return even >= 2 && even * 3 >= std::ssize(times) * 2;
}

}  // namespace

Rhythm Rhythm::of(std::span<const Sighting> calls) {
  if (calls.size() < 2) return {};
  const Duration longest = std::ranges::max(gaps_between(calls));
  const std::vector<Burst> frames =
      bursts_in(calls, [&](const Sighting& one, const Sighting& next) { return next.time - one.time >= longest / 2; });
  std::vector<Duration> waits;
  std::vector<Duration> lengths;
  std::vector<Sighting> first_calls;
  for (std::size_t next = 1; next < frames.size(); ++next) {
    waits.push_back(frames[next].front().time - frames[next - 1].back().time);
    lengths.push_back(frames[next].back().time - frames[next].front().time);
    first_calls.push_back(frames[next].front());
  }
  const Sighting& latest = first_calls.back();
  return {.wait = median_of(waits),
          .frame = median_of(lengths),
          .entry = latest.offset,
          .thread = latest.thread,
          .has_one_entry = std::ranges::count(first_calls, latest.offset, &Sighting::offset) == std::ssize(first_calls),
          .is_steady = are_mostly_even(waits) || are_mostly_even(gaps_between(first_calls))};
}

Rhythm Rhythm::without_waits(std::span<const Sighting> calls) {
  if (calls.empty()) return {};
  return {.wait = median_of(gaps_between(calls)), .entry = calls.back().offset, .thread = calls.back().thread};
}

bool Rhythm::is_like(const Rhythm& other) const {
  return is_steady && other.is_steady && (is_near(wait, other.wait) || is_near(wait + frame, other.wait + other.frame));
}

Rhythm::Duration Rhythm::gap_around_reload(std::span<const Sighting> sightings, std::uint64_t new_entry) const {
  // What another thread loads holds no frame.
  std::vector<Sighting> own;
  std::ranges::copy_if(sightings, std::back_inserter(own), [&](const Sighting& each) { return each.thread == thread; });
  const auto is_of_a_hook = [&](const Sighting& after_a_pause) {
    return has_one_entry && after_a_pause.offset != entry && after_a_pause.offset != new_entry;
  };
  // However long the loader takes between two of its steps, or a hook in what it calls, that is no pause.
  const std::vector<Burst> bursts = bursts_in(own, [&](const Sighting& one, const Sighting& next) {
    return next.time - one.time >= wait / 2 && (one.is_a_call || next.is_a_call) &&
           !(next.is_a_return && is_of_a_hook(next));
  });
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
    // So do the hooks before it. The first burst may be the end of a frame, whose beginning was not seen.
    auto first = burst;
    while (first - bursts.begin() > 1 && is_of_a_hook(first->front()) && is_of_a_hook(std::prev(first)->front()))
      --first;
    // And what the pause before those has beyond the usual wait, in which the engine may have copied the file.
    auto begin = first->front().time;
    if (first != bursts.begin()) begin = std::min(begin, std::prev(first)->back().time + wait);
    // A turn that is much shorter than usual has had only a hook of the new code, and not yet its frame.
    const auto gap_until = [&](Burst next_turn) { return next_turn.front().time - begin - frame; };
    const auto next_turn = std::find_if(with_frame + 1, bursts.end() - 1,
                                        [&](Burst each) { return !has_one_entry || gap_until(each) >= wait * 7 / 8; });
    // An engine that keeps to a clock makes up for the reload with a shorter wait, but this turn's frame was late.
    const Duration lateness = with_frame->back().time - begin - frame;
    longest = std::max({longest, gap_until(*next_turn), wait + lateness});
  }
  return longest;
}

}  // namespace swapgate::harness
