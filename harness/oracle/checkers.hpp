// The checkers. Each has a file of its own, reads the state of play, and minds one family of rules.
#pragma once

#include "oracle/findings.hpp"

namespace swapgate::harness {

using CheckPlay = void(const Evidence& evidence, const Play& play, Findings& findings);
CheckPlay check_continuity, check_attempts, check_survival, check_frames, check_pointers, check_lifetimes, check_images,
    check_store, check_residue, check_growth, check_authoring, check_expectations;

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
