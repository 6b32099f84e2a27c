// The checkers. Each has a file of its own, reads the state of play, and minds one family of rules.
#pragma once

#include "gate/oracle/findings.hpp"

namespace swapgate::harness {

using CheckPlay = void(const Evidence& evidence, const Play& play, Findings& findings);
// A file checkers/NAME.cpp defines check_NAME, and the build lists it here. Their order does not matter.
std::vector<CheckPlay*> play_checkers();

// These see all plays of a scenario, and what the others have found.
using CheckScenario = void(const Evidence& evidence, const std::vector<Play>& plays, Findings& findings);
CheckScenario check_sanitizers, check_traced, check_all_was_exercised;

// For a checker that follows a model: calls on(observation, position) for each kind that it has an `on` for, and
// on_end(request) where a request ends, until it says that it has lost track.
template <class Follower>
void follow(const Play& play, Follower& follower) {
  for (Position position = 0; position < play.end() && !follower.has_lost_track(); ++position) {
    if (const Request* ended = play.closed_at(position)) follower.on_end(*ended);
    std::visit(
        [&](const auto& each) {
          if constexpr (requires { follower.on(each, position); }) follower.on(each, position);
        },
        play.timeline()[position]);
  }
}

}  // namespace swapgate::harness
