#include "oracle/history.hpp"

#include <algorithm>
#include <ranges>

namespace swapgate::harness {

Result<GameState> History::carried_to(int generation) const {
  const SchemaPlan& schema = scenario_.generation(generation).schema;
  return empty() ? initial_state(schema) : carry(now().state, scenario_.generation(now().generation).schema, schema);
}

std::vector<int> History::lineage() const {
  std::vector<int> generations;
  for (const Moment& moment : moments_ | std::views::reverse) {
    if (moment.is_commit) generations.push_back(moment.generation);
  }
  return generations;
}

// A generation's moments begin at its commit, so a recovery can never go back past the swap that brought it.
std::string History::rewind(int generation, const FrameDetails& frame) {
  std::string problem = fmt::format("it never had a state at frame {}", frame.frame_before);
  for (std::size_t size = moments_.size(); size > 0; --size) {
    const Moment& moment = moments_[size - 1];
    if (moment.generation != generation || moment.state.frame != frame.frame_before) continue;
    problem = difference(moment.state, scenario_.generation(generation).schema, frame.before);
    if (!problem.empty()) continue;
    moments_.resize(size);
    break;
  }
  return problem;
}

void History::rewind_unseen(int generation, std::uint64_t frame) {
  const auto kept = std::find_if(moments_.rbegin(), moments_.rend(), [&](const Moment& moment) {
    return moment.generation == generation && moment.state.frame == frame;
  });
  if (kept != moments_.rend()) moments_.erase(kept.base(), moments_.end());
}

std::string History::resume_with(int generation, const FrameDetails& frame, std::size_t generations_back) {
  const SchemaPlan& schema = scenario_.generation(generation).schema;
  std::string problem = fmt::format("play had no state at frame {} to go on from", frame.frame_before);
  for (std::size_t size = moments_.size(); size > 0 && generations_back > 0; --size) {
    const Moment& moment = moments_[size - 1];
    if (moment.is_commit) --generations_back;
    if (moment.state.frame != frame.frame_before) continue;
    auto state = carry(moment.state, scenario_.generation(moment.generation).schema, schema);
    // Before the first checkpoint there is nothing to keep.
    if (size == 1 && (!state || !difference(*state, schema, frame.before).empty())) state = initial_state(schema);
    problem = state ? difference(*state, schema, frame.before) : state.error().message;
    if (!problem.empty()) continue;
    moments_.resize(size);
    commit(generation, std::move(*state));
    break;
  }
  return problem;
}

}  // namespace swapgate::harness
