#include "tools/check/runs.hpp"

#include <algorithm>

#include "debug_info/debug_info.hpp"
#include "system/text.hpp"

namespace swapgate::harness {

Reference::Reference(GameStarter start, std::uint64_t frames) : start_(std::move(start)) {
  std::unique_ptr<Game> game = start_();
  for (std::uint64_t frame = 0; frame <= frames; ++frame) {
    if (frame > 0) game->step(1);
    const std::string dump = game->dump();
    const Fields fields = game->fields_in(dump);
    fields_ = std::max(fields_, fields.size());
    moments_.push_back({digest_of(dump), digest_of_fields(fields), game->take_calls()});
  }
  for (int again = 0; again < 2; ++again) {
    game.reset();
    game = start_();
    if (const auto found = compare(*game, [](std::uint64_t) { return false; })) {
      throw NotDeterministic(concat("at frame ", found->frame, ", ", found->difference.text));
    }
  }
}

std::size_t Reference::count_calls() const {
  std::size_t count = 0;
  for (const Moment& moment : moments_) count += moment.calls.size();
  return count;
}

std::optional<Difference> Reference::compare_state(Game& game, std::uint64_t frame) const {
  const std::string dump = game.dump();
  if (digest_of(dump) == moments_[frame].dump_digest) return std::nullopt;
  const Fields actual = game.fields_in(dump);
  if (digest_of_fields(actual) == moments_[frame].fields_digest) return std::nullopt;  // Only their order differs.

  const std::unique_ptr<Game> plain = start_();
  std::string plain_dump = plain->dump();
  for (std::uint64_t played = 0; played < frame; ++played) {
    plain->step(1);
    plain_dump = plain->dump();
  }
  const Fields expected = plain->fields_in(plain_dump);
  std::optional<Difference> difference = first_difference(expected, actual);
  if (digest_of_fields(expected) == moments_[frame].fields_digest) return difference;
  throw NotDeterministic(concat("at frame ", frame, ", ", difference ? difference->text : "the state differs"));
}

std::optional<Divergence> Reference::compare(Game& game, const std::function<bool(std::uint64_t)>& disturb) const {
  for (std::uint64_t frame = 0;; ++frame) {
    if (auto difference = compare_state(game, frame)) return Divergence{frame, *difference};
    if (auto difference = first_difference(moments_[frame].calls, game.take_calls()))
      return Divergence{frame, *difference};
    if (frame == frames()) return std::nullopt;
    if (disturb(frame)) {
      if (auto difference = compare_state(game, frame)) return Divergence{frame, *difference};
    }
    game.step(1);
  }
}

// Without checkpoints nothing waits for jobs, so their calls may come in any frame.
std::optional<Difference> Reference::compare_unwatched(Game& game, std::uint64_t frame) const {
  if (auto difference = compare_state(game, frame)) return difference;
  std::vector<std::string> expected;
  for (std::uint64_t each = 0; each <= frame; ++each)
    std::ranges::copy(moments_[each].calls, std::back_inserter(expected));
  std::vector<std::string> actual = game.take_calls();
  std::ranges::sort(expected);
  std::ranges::sort(actual);
  return first_difference(expected, actual);
}

std::vector<std::uint64_t> some_frames(std::uint64_t frames) {
  constexpr std::uint64_t count = 12;
  std::vector<std::uint64_t> chosen;
  for (std::uint64_t index = 0; index < count; ++index) {
    const std::uint64_t frame = index * (frames - 1) / (count - 1);
    if (chosen.empty() || chosen.back() != frame) chosen.push_back(frame);
  }
  return chosen;
}

// A frame reads "#0 function at file:line (image)".
reports::SourceLine source_in(std::string_view report) {
  for (const std::string& frame : split(report, "\n")) {
    const std::size_t at = frame.find(" at ");
    const std::size_t image = frame.rfind(" (/");
    const std::size_t colon = frame.rfind(':', image);
    if (!frame.starts_with("  #") || at == std::string::npos || colon < at || !contains(frame, "/store/")) continue;
    const std::string file = frame.substr(at + 4, colon - at - 4);
    const auto line = parse_number<std::uint64_t>(frame.substr(colon + 1, image - colon - 1));
    if (line && !is_runtime_source(file)) return source_line_at(file, *line);
  }
  return {};
}

}  // namespace swapgate::harness
