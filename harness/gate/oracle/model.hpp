// The specimen's game and the rules of migration, as plainly as they can be said. Shares no code with either.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>

#include "gate/scenario/scenario.hpp"
#include "swapgate/outcome.hpp"
#include "swapgate/reports/results.hpp"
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
// What a game's developer would expect of a loader that knows nothing of ids, versions and migrations: each field
// keeps its value under its name, or under a new name, and a new field starts as in a new game.
GameState carry_by_name(GameState state, const SchemaPlan& from, const SchemaPlan& to);
// A state with the witnessed values of its numbers, which is enough to tell whether it can cross.
GameState numbers_in(const Pairs& witnessed, const SchemaPlan& schema);

inline constexpr std::string_view bulk_field = "bulk.intact_bytes";

// How a witnessed state differs from the model's.
struct StateDifference {
  std::string field;  // The first that is wrong.
  std::string message;
  Pairs expected;
};
std::optional<StateDifference> difference(const GameState& expected, const SchemaPlan& schema, const Pairs& witnessed);
// Each field's value after the last frame, its expected one and the witnessed one.
std::vector<reports::FieldChange> tabulate(const Pairs& last, const StateDifference& wrong, const Pairs& witnessed);

}  // namespace swapgate::harness
