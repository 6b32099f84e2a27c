#include "subjects/adapter.hpp"

#include <algorithm>
#include <array>

#include "system/text.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {
namespace {

constexpr std::chrono::milliseconds time_between_looks(50);
// A look at every thread is costly, and a wait that has been long will hardly end in the next moment.
constexpr std::chrono::milliseconds most_time_between_looks(250);

os::Child start_with(os::Command command, os::Handle channel) {
  command.passed = {channel};
  return must(os::Child::spawn(command));
}

}  // namespace

os::Ends Adapter::open_channel() { return must(os::stream_channel()); }

Adapter::Adapter(os::Command command, os::Ends channel)
    : process_(start_with(std::move(command), channel.theirs.get())), channel_(std::move(channel.ours)) {}

void Adapter::send(std::uint64_t tag, std::string_view verb, const std::string& argument) {
  const std::string line = concat(tag, " ", verb, argument.empty() ? "" : " ", argument, "\n");
  [[maybe_unused]] const auto sent = os::send(channel_.get(), line, os::Blocking::no);
}

std::vector<SubjectLine> Adapter::receive() {
  constexpr int chunks_per_turn = 64;
  std::vector<SubjectLine> received;
  std::array<char, 16384> chunk;
  for (int turn = 0; channel_ && turn < chunks_per_turn; ++turn) {
    const auto size = os::receive(channel_.get(), chunk, os::Blocking::no).value_or(0);
    if (!size) break;
    if (*size == 0) channel_ = {};
    lines_.append({chunk.data(), *size});
    while (const auto line = lines_.take_line()) {
      if (split(*line, " \r").empty()) continue;
      auto parsed = parse_subject_line(*line);
      if (!parsed) throw ToolError("the subject broke the protocol: {}", parsed.error().message);
      const auto* notice = std::get_if<Noticed>(&*parsed);
      if (notice != nullptr && notice->topic == NoticeTopic::hello) note_hello(*notice);
      received.push_back(std::move(*parsed));
    }
    if (lines_.waiting_bytes() > line_limit_bytes)
      throw ToolError("the subject broke the protocol: a line is longer than 1 MiB");
  }
  return received;
}

void Adapter::note_hello(const Noticed& hello) {
  const std::vector<std::string> words = split(hello.text);
  if (words.empty() || words.front() != "1")
    throw ToolError("the subject does not speak protocol 1: '* hello {}'", hello.text);
  verbs_.emplace(words.begin() + 1, words.end());
}

// The exit is read first, so that all that was said before it is taken in.
std::optional<os::Exit> Adapter::wait(const Waiting& waiting) {
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  for (auto next_look = start + time_between_looks;;) {
    const auto exit = poll_exit();
    if (waiting.is_over()) return std::nullopt;
    if (exit) return exit;
    if (Clock::now() >= next_look) {
      waiting.look_for_hang();
      const auto now = Clock::now();
      next_look = now + std::clamp<Clock::duration>((now - start) / 4, time_between_looks, most_time_between_looks);
    }
    os::WaitSet waits;
    watch_in(waits);
    if (waiting.watch_the_rest) waiting.watch_the_rest(waits);
    waits.wait(time_between_looks);
  }
}

void Adapter::watch_in(os::WaitSet& waits) const {
  waits.add(channel_.get());
  waits.add(process_.handle());
}

}  // namespace swapgate::harness
