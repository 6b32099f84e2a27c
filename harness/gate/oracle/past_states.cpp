#include "gate/oracle/past_states.hpp"

#include <algorithm>
#include <ranges>

namespace swapgate::harness {
namespace {

std::string message_of(const std::optional<StateDifference>& wrong) { return wrong ? wrong->message : ""; }

}  // namespace

Result<GameState> PastStates::carried(const Moment& moment, int generation) const {
  const SchemaPlan& from = scenario_.generation(moment.generation).schema;
  const SchemaPlan& to = scenario_.generation(generation).schema;
  return migrates_ ? carry(moment.state, from, to) : carry_by_name(moment.state, from, to);
}

Result<GameState> PastStates::carried_to(int generation) const {
  return empty() ? initial_state(scenario_.generation(generation).schema) : carried(now(), generation);
}

std::uint64_t PastStates::newest_frame_of(int generation) const {
  const auto newest = std::ranges::find(moments_.rbegin(), moments_.rend(), generation, &Moment::generation);
  return newest != moments_.rend() ? newest->state.frame : 0;
}

std::vector<int> PastStates::lineage() const {
  std::vector<int> generations;
  for (const Moment& moment : moments_ | std::views::reverse) {
    if (moment.is_commit) generations.push_back(moment.generation);
  }
  return generations;
}

// A generation's moments begin at its commit, so a recovery can never go back past the swap that brought it.
std::string PastStates::rewind(int generation, const event::Frame& frame) {
  std::string problem = fmt::format("it never had a state at frame {}", frame.frames_before);
  for (std::size_t size = moments_.size(); size > 0; --size) {
    const Moment& moment = moments_[size - 1];
    if (moment.generation != generation || moment.state.frame != frame.frames_before) continue;
    problem = message_of(difference(moment.state, scenario_.generation(generation).schema, frame.before));
    if (!problem.empty()) continue;
    moments_.resize(size);
    break;
  }
  return problem;
}

void PastStates::rewind_unseen(int generation, std::uint64_t frame) {
  const auto kept = std::find_if(moments_.rbegin(), moments_.rend(), [&](const Moment& moment) {
    return moment.generation == generation && moment.state.frame == frame;
  });
  if (kept != moments_.rend()) moments_.erase(kept.base(), moments_.end());
}

std::string PastStates::resume_with(int generation, const event::Frame& frame, std::size_t generations_back) {
  const SchemaPlan& schema = scenario_.generation(generation).schema;
  std::string problem = fmt::format("play had no state at frame {} to go on from", frame.frames_before);
  for (std::size_t size = moments_.size(); size > 0 && generations_back > 0; --size) {
    const Moment& moment = moments_[size - 1];
    if (moment.is_commit) --generations_back;
    if (moment.state.frame != frame.frames_before) continue;
    auto state = carried(moment, generation);
    // Before the first checkpoint there is nothing to keep.
    if (size == 1 && (!state || difference(*state, schema, frame.before))) state = initial_state(schema);
    problem = state ? message_of(difference(*state, schema, frame.before)) : state.error().message;
    if (!problem.empty()) continue;
    moments_.resize(size);
    commit(generation, std::move(*state));
    break;
  }
  return problem;
}

}  // namespace swapgate::harness
