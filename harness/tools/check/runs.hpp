// A run that nothing disturbs, and where another run leaves it.
#pragma once

#include <functional>
#include <memory>

#include "swapgate/reports/results.hpp"
#include "tools/game/fields.hpp"

namespace swapgate::harness {

using GameStarter = std::function<std::unique_ptr<Game>()>;

// The first point at which a run differs from the plain one.
struct Divergence {
  std::uint64_t frame = 0;
  Difference difference;
};

// Two plain runs differ, so nothing can be told from a third.
struct NotDeterministic : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A run with no reload, recorded frame by frame, for other runs to be compared with.
class Reference {
 public:
  // Plays three times.
  Reference(GameStarter start, std::uint64_t frames);

  [[nodiscard]] std::uint64_t frames() const { return moments_.size() - 1; }
  [[nodiscard]] std::unique_ptr<Game> start() const { return start_(); }
  [[nodiscard]] std::size_t count_fields() const { return fields_; }
  [[nodiscard]] std::size_t count_calls() const;

  // Plays a new game to the end. `disturb` is called before each frame, with the number of frames played, and says
  // whether it did anything.
  std::optional<Divergence> compare(Game& game, const std::function<bool(std::uint64_t)>& disturb) const;
  // For a game that has played that many frames without being looked at.
  std::optional<Difference> compare_unwatched(Game& game, std::uint64_t frame) const;

 private:
  // Only digests are kept, since a state may be large.
  struct Moment {
    std::string dump_digest;
    std::string fields_digest;
    std::vector<std::string> calls;
  };

  std::optional<Difference> compare_state(Game& game, std::uint64_t frame) const;

  GameStarter start_;
  std::vector<Moment> moments_;
  std::size_t fields_ = 0;
};

// Up to a dozen, from 0 to the last but one.
std::vector<std::uint64_t> some_frames(std::uint64_t frames);
// The first line in a crash report that is the user's own.
reports::SourceLine source_in(std::string_view report);

}  // namespace swapgate::harness
