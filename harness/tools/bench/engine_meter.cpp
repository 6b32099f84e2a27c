#include "tools/bench/engine_meter.hpp"

#include <algorithm>

namespace swapgate::harness {
namespace {

using namespace std::chrono_literals;

double in_microseconds(Engine::Clock::duration time) { return std::chrono::duration<double, std::micro>(time).count(); }

}  // namespace

EngineMeter::EngineMeter(EngineSetup& setup) : setup_(setup), engine_(setup, {.interval = 100us}) {
  engine_.listen([this](const Sighting& sighting) {
    if (sighting.kind != Sighting::Kind::attempted) sightings_.push_back(sighting);
  });
}

std::optional<EngineMeter::Obstacle> EngineMeter::start() {
  const Engine::Ending ending = engine_.await_start();
  if (ending != Engine::Ending::came) return engine_.explain_missing_start(ending);
  learn_the_rhythm();
  return std::nullopt;
}

std::vector<Sighting> EngineMeter::calls_since(Engine::Clock::time_point time) const {
  std::vector<Sighting> calls;
  std::ranges::copy_if(sightings_, std::back_inserter(calls), [&](const Sighting& each) {
    return each.is_a_call && engine_.execution().is_play(each) && each.time >= time;
  });
  std::ranges::stable_sort(calls, {}, &Sighting::time);
  return calls;
}

std::vector<Sighting> EngineMeter::watch_some_frames() {
  const auto begin = Engine::Clock::now();
  engine_.idle(std::max<Rhythm::Duration>({70ms, 4 * setup_.pace().usual_frame(), 4 * (rhythm_.wait + rhythm_.frame)}));
  return calls_since(begin);
}

// The machine's hiccups can look like a frame limit once, but hardly like the same one three times.
void EngineMeter::learn_the_rhythm() {
  std::vector<Rhythm> seen;
  std::vector<Sighting> calls;
  while (seen.size() < 6) {
    calls = watch_some_frames();
    rhythm_ = seen.emplace_back(Rhythm::of(calls));
    if (std::ranges::count_if(seen, [&](const Rhythm& each) { return each.is_like(rhythm_); }) >= 3) return;
    rhythm_.frame = std::min<Rhythm::Duration>(rhythm_.frame, 50ms);  // It sets how long the next watch takes.
  }
  rhythm_ = Rhythm::without_waits(calls);
}

// The first call into new code may be that of a long hook. False if the engine has stopped calling.
bool EngineMeter::await_the_rhythm() {
  const auto deadline = Engine::Clock::now() + setup_.pace().reload_deadline();
  for (;;) {
    const std::vector<Sighting> calls = watch_some_frames();
    const Rhythm now = rhythm_.is_steady ? Rhythm::of(calls) : Rhythm::without_waits(calls);
    const bool is_back = rhythm_.is_steady ? now.is_like(rhythm_) : calls.size() > 2;
    if (!is_back && Engine::Clock::now() < deadline) continue;
    if (is_back || now.is_steady) rhythm_ = now;
    return !calls.empty();
  }
}

tl::expected<EngineMeter::Reload, EngineMeter::Obstacle> EngineMeter::reload() {
  engine_.idle(phase_.next(rhythm_.wait + rhythm_.frame));
  const auto writing_began = Engine::Clock::now();
  engine_.deliver_plain();
  const Engine::Clock::time_point delivered = engine_.attempt().delivered;
  // Nothing is armed while the file is written. The last call tells when the wait began, unless that hid a frame.
  const std::vector<Sighting> earlier_calls = calls_since({});
  const bool is_last_call_known = !earlier_calls.empty() && delivered - writing_began < rhythm_.wait;
  sightings_.clear();
  if (is_last_call_known) sightings_.push_back(earlier_calls.back());
  engine_.ask_for_reload();
  const Engine::Ending ending = engine_.await_running();
  if (ending != Engine::Ending::came) return tl::unexpected(engine_.explain_missing_reload(ending));

  Engine::Clock::duration longest_gap{};
  Engine::Clock::time_point last_call = delivered;
  for (const Sighting& call : calls_since(delivered))
    longest_gap = std::max(longest_gap, call.time - std::exchange(last_call, call.time));
  const Rhythm before = rhythm_;
  if (!await_the_rhythm())
    return tl::unexpected<Obstacle>(
        "the engine stopped calling the new code; if it is only slow, give --reload-timeout");
  return Reload{
      .to_new_code = in_microseconds(engine_.attempt().first_ran - delivered),
      .longest_gap = in_microseconds(std::max(longest_gap, before.gap_around_reload(sightings_, rhythm_.entry))),
      .usual_gap = in_microseconds(before.wait)};
}

}  // namespace swapgate::harness
