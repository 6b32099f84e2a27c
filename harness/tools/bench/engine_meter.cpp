#include "tools/bench/engine_meter.hpp"

namespace swapgate::harness {
namespace {

using namespace std::chrono_literals;

double in_microseconds(Engine::Clock::duration time) { return std::chrono::duration<double, std::micro>(time).count(); }

}  // namespace

EngineMeter::EngineMeter(EngineSetup& setup) : setup_(setup), engine_(setup, {.interval = 100us}) {
  engine_.listen([this](const Sighting& sighting) {
    if (!sighting.is_a_call || !engine_.execution().is_play(sighting) || sighting.time < last_call_) return;
    longest_gap_ = std::max(longest_gap_, sighting.time - std::exchange(last_call_, sighting.time));
  });
}

std::optional<EngineMeter::Obstacle> EngineMeter::start() {
  const Engine::Ending ending = engine_.await_start();
  return ending == Engine::Ending::came ? std::nullopt : std::optional(engine_.explain_missing_start(ending));
}

// Nothing is armed while the file is written, so the gaps are counted from the delivery.
tl::expected<EngineMeter::Reload, EngineMeter::Obstacle> EngineMeter::reload() {
  engine_.await_calls();
  phase_.wait_for_next(setup_.pace().usual_frame());
  engine_.deliver_plain();
  last_call_ = engine_.attempt().delivered;
  longest_gap_ = {};
  engine_.ask_for_reload();
  const Engine::Ending ending = engine_.await_running();
  if (ending != Engine::Ending::came) return tl::unexpected(engine_.explain_missing_reload(ending));
  return Reload{.to_new_code = in_microseconds(engine_.attempt().first_ran - engine_.attempt().delivered),
                .longest_gap = in_microseconds(longest_gap_),
                .usual_gap = in_microseconds(setup_.pace().usual_frame())};
}

}  // namespace swapgate::harness
