#include "driver/session.hpp"

#include <array>

#include "system/text.hpp"

namespace swapgate::harness {

void Session::launch(os::Command command) {
  os::Ends channel = must(os::stream_channel());
  command.descriptors = {channel.theirs.get()};
  process_.emplace(must(os::Child::spawn(command)));
  channel_ = std::move(channel.ours);
}

void Session::forget_process() {
  process_.reset();
  channel_ = {};
  lines_ = {};
  verbs_.reset();
}

// A subject that has died shows as that a moment later, so a failed send needs no handling.
std::uint64_t Session::request(Requested request, std::string_view verb, const std::string& argument) {
  const std::uint64_t tag = request.tag = play_.requests().size() + 1;
  const std::string line = concat(tag, " ", verb, argument.empty() ? "" : " ", argument, "\n");
  if (!request.is_unspoken) [[maybe_unused]]
    const auto sent = os::send(channel_.get(), line, os::Blocking::no);
  record(std::move(request));
  return tag;
}

std::vector<SubjectLine> Session::receive() {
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
      received.push_back(std::move(*parsed));
    }
    if (lines_.overflowed()) throw ToolError("the subject broke the protocol: a line is longer than 1 MiB");
  }
  return received;
}

void Session::record(Observation observation) {
  const auto* seen = std::get_if<Witnessed>(&observation);
  if (const auto* load = seen != nullptr ? seen->as<event::Loaded>() : nullptr) images_.note_load(*seen, *load);
  const auto* notice = std::get_if<Noticed>(&observation);
  if (notice != nullptr && notice->topic == NoticeTopic::hello) note_hello(*notice);
  timeline_.push_back(std::move(observation));
  play_.catch_up();
}

void Session::note_hello(const Noticed& hello) {
  const std::vector<std::string> words = split(hello.text);
  if (words.empty() || words.front() != "1")
    throw ToolError("the subject does not speak protocol 1: '* hello {}'", hello.text);
  verbs_.emplace(words.begin() + 1, words.end());
}

bool Session::owes_answer(std::uint64_t tag) const {
  const Request& request = play_.request(tag);
  return request.ending == Request::Ending::open && !request.awaits_frames;
}

bool Session::is_busy() const {
  return std::ranges::any_of(play_.open_at(never), [&](const Request* request) { return owes_answer(request->tag); });
}

const Request* Session::last_attempt() const {
  const auto last = std::ranges::find_if(play_.requests().rbegin(), play_.requests().rend(), &Request::is_attempt);
  return last != play_.requests().rend() ? &*last : nullptr;
}

const Witnessed* Session::last_frame() const {
  return now().last_frame ? &play_.frame_at(*now().last_frame).by : nullptr;
}

void Session::watch_in(std::vector<int>& descriptors) const {
  descriptors.push_back(channel_.get());
  if (process_) descriptors.push_back(process_->descriptor());
}

}  // namespace swapgate::harness
