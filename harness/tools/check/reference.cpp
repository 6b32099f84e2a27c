#include "tools/check/reference.hpp"

#include <algorithm>

#include "support/digest.hpp"
#include "swapgate/outcome.hpp"

namespace swapgate::harness {
namespace {

constexpr std::array both_streams{Stream::calls, Stream::output};
constexpr std::size_t small_state_bytes = std::size_t{64} << 10U;  // A dump after each frame of each run is cheap.

std::vector<std::uint64_t> digests_of(const std::vector<std::string>& lines) {
  std::vector<std::uint64_t> digests;
  digests.reserve(lines.size());
  for (const std::string& line : lines) digests.push_back(swapgate::digest_of(line.data(), line.size()));
  return digests;
}

}  // namespace

NotDeterministic::NotDeterministic(const Divergence& found)
    : std::runtime_error(concat("at frame ", found.frame, ", ", found.difference.text)),
      is_in_output(found.difference.name == output_name) {}

// Follows one game. The plain run that it may need only moves forward, so that the time stays linear.
class Reference::Comparison {
 public:
  // Without dumps nothing waits for jobs, so their calls may come in any frame.
  enum class Order : bool { same, any };

  Comparison(const Reference& reference, Game& game) : reference_(reference), game_(game) {}

  std::optional<Difference> play_to(std::uint64_t frame, Order order = Order::same) {
    first_ = std::exchange(first_unseen_, frame + 1);
    reference_.step(game_, frame - std::exchange(frame_, frame));
    if (auto difference = compare_state()) return difference;
    for (const Stream stream : both_streams) {
      if (auto difference = compare_lines(stream, order)) return difference;
    }
    return std::nullopt;
  }

  std::optional<Difference> compare_state() {
    dump_ = game_.dump();
    if (game_.digest_of_dump(dump_) == reference_.states_[frame_]) return std::nullopt;
    catch_up(plain_);
    auto difference = game_.compare_dumps(plain_.dump, dump_, tolerance());
    if (!difference || game_.digest_of_dump(plain_.dump) == reference_.states_[frame_]) return difference;
    PlainRun another;  // Plain runs may differ in the order of a hash table, but in no more.
    catch_up(another);
    if (const auto between_plain = game_.compare_dumps(plain_.dump, another.dump, tolerance()))
      throw NotDeterministic({frame_, *between_plain});
    return difference;
  }

  [[nodiscard]] std::string_view last_dump() const { return dump_; }

 private:
  struct PlainRun {
    std::unique_ptr<Game> game;
    std::uint64_t frame = 0;
    std::string_view dump;
    std::array<std::vector<std::string>, 2> lines;  // Of the frames that are being compared.
  };

  [[nodiscard]] const Tolerance& tolerance() const { return reference_.playing_.tolerance; }

  void catch_up(PlainRun& run) {
    if (!run.game) {
      run.game = reference_.start();
      look_at(run);
    }
    while (run.frame < frame_) {
      const std::uint64_t stop = run.frame + 1 < first_ ? first_ - 1 : frame_;
      const std::uint64_t frames = reference_.dumps_each_frame_ ? 1 : stop - run.frame;
      if (run.frame < first_) run.lines = {};
      reference_.step(*run.game, frames);
      run.frame += frames;
      look_at(run);
    }
  }

  void look_at(PlainRun& run) const {
    run.dump = run.game->dump();
    for (const Stream stream : both_streams)
      std::ranges::move(reference_.take(*run.game, stream),
                        std::back_inserter(run.lines[static_cast<std::size_t>(stream)]));
  }

  std::optional<Difference> compare_lines(Stream stream, Order order) {
    std::vector<std::string> actual = reference_.take(game_, stream);
    if (stream == Stream::output && !reference_.output_flaw_.empty()) return std::nullopt;
    const std::vector<std::uint64_t> recorded = reference_.lines_of(stream).of(first_, frame_);
    const auto is_as_recorded = [&](const std::vector<std::string>& lines) {
      std::vector<std::uint64_t> digests = digests_of(lines);
      if (digests == recorded || order == Order::same) return digests == recorded;
      std::vector<std::uint64_t> sorted = recorded;
      std::ranges::sort(sorted);
      std::ranges::sort(digests);
      return digests == sorted;
    };
    if (is_as_recorded(actual)) return std::nullopt;
    catch_up(plain_);
    std::vector<std::string> expected = plain_.lines[static_cast<std::size_t>(stream)];
    if (order == Order::any) {
      std::ranges::sort(expected);
      std::ranges::sort(actual);
    }
    auto difference = compare_streams(stream, expected, actual, tolerance());
    if (is_as_recorded(expected) || (!difference && tolerance().limit() > 0)) return difference;
    if (!difference) difference = compare_streams(stream, {"what the first run had"}, actual, tolerance());
    throw NotDeterministic({frame_, difference.value()});
  }

  const Reference& reference_;
  Game& game_;
  std::uint64_t frame_ = 0;
  std::uint64_t first_ = 0;  // Of the frames that are being compared.
  std::uint64_t first_unseen_ = 0;
  std::string_view dump_;
  PlainRun plain_;
};

std::vector<std::uint64_t> Reference::Lines::of(std::uint64_t first, std::uint64_t last) const {
  const auto at = [&](std::uint64_t frame) { return digests.begin() + static_cast<std::ptrdiff_t>(starts[frame]); };
  return {at(first), at(last + 1)};
}

Reference::Reference(GameStarter start, Playing playing) : start_(std::move(start)), playing_(std::move(playing)) {
  std::string last_dump;
  playing_.workers.play("the plain run", 1, [&](std::size_t) { last_dump = record(); });
  playing_.workers.fit_to(state_bytes_);
  try {
    play_again(last_dump);
  } catch (const NotDeterministic& difference) {
    if (!difference.is_in_output) throw;
    output_flaw_ = difference.what();
    play_again(last_dump);
  }
  dumps_each_frame_ = is_changed_by_dumps_ || has_jobs_ || state_bytes_ <= small_state_bytes;
}

std::string Reference::record() {
  const std::unique_ptr<Game> game = start_();
  for (std::uint64_t frame = 0;; ++frame) {
    const std::string_view dump = game->dump();
    states_.push_back(game->digest_of_dump(dump));
    state_bytes_ = std::max(state_bytes_, dump.size());
    for (const Stream stream : both_streams) {
      Lines& lines = streams_[static_cast<std::size_t>(stream)];
      std::ranges::copy(digests_of(take(*game, stream)), std::back_inserter(lines.digests));
      lines.starts.push_back(lines.digests.size());
    }
    has_jobs_ = game->has_run_jobs();
    if (frame == frames()) return std::string(dump);
    step(*game, 1);
  }
}

// The first run's last state shows if that run alone was different.
void Reference::play_again(const std::string& last_dump) {
  playing_.workers.play("plain runs", 3, [&](std::size_t run) {
    if (run == 2) {
      is_changed_by_dumps_ = compare_unwatched(frames()).has_value();
      return;
    }
    const std::unique_ptr<Game> game = start_();
    Comparison comparison(*this, *game);
    for (std::uint64_t frame = 0; frame <= frames(); ++frame) {
      if (const auto difference = comparison.play_to(frame)) throw NotDeterministic({frame, *difference});
    }
    const std::string_view dump = comparison.last_dump();
    if (game->digest_of_dump(dump) == states_.back()) return;
    if (const auto difference = game->compare_dumps(last_dump, dump, playing_.tolerance))
      throw NotDeterministic({frames(), *difference});
  });
}

std::vector<std::string> Reference::take(Game& game, Stream stream) const {
  if (stream == Stream::calls) return game.take_calls();
  std::vector<std::string> lines = game.take_output();
  std::erase_if(lines, playing_.ignores_line);
  if (game.has_run_jobs()) std::ranges::sort(lines);  // Their threads print in any order.
  return lines;
}

void Reference::step(Game& game, std::uint64_t frames) const {
  if (frames > 0) game.step(frames);
  playing_.workers.note_frames(frames);
}

bool Reference::stands_still() const {
  for (std::uint64_t frame = 1; frame <= frames(); ++frame) {
    if (states_[frame] != states_[0] || lines_of(Stream::calls).of(frame, frame) != lines_of(Stream::calls).of(1, 1))
      return false;
    if (output_flaw_.empty() && lines_of(Stream::output).of(frame, frame) != lines_of(Stream::output).of(1, 1))
      return false;
  }
  return true;
}

// A large state is looked at before an act, right after it, a frame later, and at the end.
std::optional<Divergence> Reference::compare(Game& game, const Disturbance& disturbance) const {
  Comparison comparison(*this, game);
  auto next_act = disturbance.frames.begin();
  for (std::uint64_t frame = 0;;) {
    if (auto difference = comparison.play_to(frame)) return Divergence{frame, *difference};
    if (frame == disturbance.last_frame) return std::nullopt;
    const bool acts = next_act != disturbance.frames.end() && *next_act == frame;
    if (acts) {
      disturbance.act(*next_act++);
      if (auto difference = comparison.compare_state()) return Divergence{frame, *difference, true};
      game.take_output();  // A reload may announce itself.
    }
    const bool has_acted = next_act != disturbance.frames.begin();
    if (acts || dumps_each_frame_ || (has_acted && disturbance.looks_at_each_frame)) {
      ++frame;
    } else {
      frame = std::min(next_act != disturbance.frames.end() ? *next_act : UINT64_MAX, disturbance.last_frame);
    }
  }
}

std::optional<Difference> Reference::compare_unwatched(std::uint64_t frame) const {
  const std::unique_ptr<Game> game = start_();
  return Comparison(*this, *game).play_to(frame, Comparison::Order::any);
}

Frames some_frames(std::uint64_t frames) {
  constexpr std::uint64_t count = 12;
  Frames chosen;
  for (std::uint64_t index = 0; index < count; ++index) {
    const std::uint64_t frame = index * (frames - 1) / (count - 1);
    if (chosen.empty() || chosen.back() != frame) chosen.push_back(frame);
  }
  return chosen;
}

std::uint64_t first_failing(std::uint64_t good, std::uint64_t bad, const std::function<bool(std::uint64_t)>& fails) {
  while (bad - good > 1) {
    const std::uint64_t middle = good + ((bad - good) / 2);
    (fails(middle) ? bad : good) = middle;
  }
  return bad;
}

}  // namespace swapgate::harness
