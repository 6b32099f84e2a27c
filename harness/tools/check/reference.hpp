// A run that nothing disturbs, and where another run leaves it.
#pragma once

#include <array>
#include <functional>
#include <memory>

#include "tools/check/line_filter.hpp"
#include "tools/check/workers.hpp"
#include "tools/game/game.hpp"

namespace swapgate::harness {

using GameStarter = std::function<std::unique_ptr<Game>()>;
using Frames = std::vector<std::uint64_t>;

// What all runs of a check share.
struct Playing {
  std::uint64_t frames = 0;
  const Tolerance& tolerance;
  LineFilter ignores_line;
  Workers& workers;
};

// What is done to one run.
struct Disturbance {
  Frames frames;  // After which, in order.
  std::function<void(std::uint64_t frame)> act;
  std::uint64_t last_frame = 0;      // The run ends there.
  bool looks_at_each_frame = false;  // From the first act on, so that a difference is seen in its own frame.
};

// The first point at which a run was seen to differ from the plain one.
struct Divergence {
  std::uint64_t frame = 0;
  Difference difference;
  bool is_at_once = false;  // No frame has run since the act.
};

// Two plain runs differ, so nothing can be told from a third.
struct NotDeterministic : std::runtime_error {
  explicit NotDeterministic(const Divergence& found);

  bool is_in_output;
};

// A run with no reload, for other runs to be compared with. Only digests are kept, since a state may be large. Where
// one differs, a second plain run catches up and gives the values.
class Reference {
 public:
  // Plays three times with a dump after each frame, and once with none.
  Reference(GameStarter start, Playing playing);

  [[nodiscard]] const Playing& playing() const { return playing_; }
  [[nodiscard]] std::uint64_t frames() const { return playing_.frames; }
  [[nodiscard]] std::unique_ptr<Game> start() const { return start_(); }
  [[nodiscard]] std::size_t state_bytes() const { return state_bytes_; }
  [[nodiscard]] std::size_t count(Stream stream) const { return lines_of(stream).digests.size(); }
  // Whether the state never changes, and all frames make the same calls and print the same.
  [[nodiscard]] bool stands_still() const;
  // Why stdout is not compared. Empty if it is.
  [[nodiscard]] const std::string& output_flaw() const { return output_flaw_; }
  // Whether the run with no dumps ended otherwise.
  [[nodiscard]] bool is_changed_by_dumps() const { return is_changed_by_dumps_; }

  // Plays a new game. Any thread may call these two.
  std::optional<Divergence> compare(Game& game, const Disturbance& disturbance) const;
  // With no dump before that frame.
  [[nodiscard]] std::optional<Difference> compare_unwatched(std::uint64_t frame) const;

 private:
  class Comparison;

  // The digests of all lines of one stream.
  struct Lines {
    std::vector<std::uint64_t> digests;
    std::vector<std::size_t> starts{0};  // Of each frame's, and the end.

    // Of the frames from `first` to `last`.
    [[nodiscard]] std::vector<std::uint64_t> of(std::uint64_t first, std::uint64_t last) const;
  };

  std::string record();
  void play_again(const std::string& last_dump);
  [[nodiscard]] const Lines& lines_of(Stream stream) const { return streams_[static_cast<std::size_t>(stream)]; }
  std::vector<std::string> take(Game& game, Stream stream) const;
  void step(Game& game, std::uint64_t frames) const;

  GameStarter start_;
  Playing playing_;
  std::vector<std::uint64_t> states_;
  std::array<Lines, 2> streams_;
  std::size_t state_bytes_ = 0;
  std::string output_flaw_;
  bool has_jobs_ = false;
  bool is_changed_by_dumps_ = false;
  bool dumps_each_frame_ = true;
};

// Up to a dozen, from 0 to the last but one.
Frames some_frames(std::uint64_t frames);
// The least number above `good` for which `fails` holds, as it does for `bad`.
std::uint64_t first_failing(std::uint64_t good, std::uint64_t bad, const std::function<bool(std::uint64_t)>& fails);

}  // namespace swapgate::harness
