// The specimen's game and the rules of migration, as plainly as they can be said. Shares no code with either.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>

#include "scenario/scenario.hpp"
#include "swapgate/result.hpp"
#include "system/text.hpp"

namespace swapgate::harness {

struct GameState {
  std::uint64_t frame = 0;
  std::uint64_t random = 0;
  std::array<std::map<int, double>, 3> actors;  // Field id to value. A mood is its meaning: 0 for calm, and so on.
  std::optional<int> item_charge;
};

GameState initial_state(const SchemaPlan& schema);
GameState after_frame(GameState state, const GenerationPlan& generation);
// Fails if the change needs a restart, and says why.
Result<GameState> carry(GameState state, const SchemaPlan& from, const SchemaPlan& to);
// Empty if the specimen witnessed exactly this state. Otherwise the first difference, in words.
std::string difference(const GameState& expected, const SchemaPlan& schema, std::string_view witnessed);

// The parts of a frame event's details.
struct FrameDetails {
  explicit FrameDetails(std::string_view details);

  Pairs holdings;
  std::string_view before;
  std::string_view after;
  std::uint64_t frame_before = 0;
};

}  // namespace swapgate::harness
