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
  open_.clear();
  untold_.clear();
  has_game_ = playing_ = halted_ = false;
}

std::uint64_t Session::open(Requested request) {
  request.tag = ++last_tag_;
  if (request.generation != 0) last_attempt_ = request;
  open_[request.tag] = request;
  timeline_.emplace_back(std::move(request));
  return last_tag_;
}

// A subject that has died shows as that a moment later, so a failed send needs no handling.
std::uint64_t Session::request(Requested request, std::string_view verb, const std::string& argument) {
  const std::uint64_t tag = open(std::move(request));
  const std::string line = concat(tag, " ", verb, argument.empty() ? "" : " ", argument, "\n");
  [[maybe_unused]] const auto sent = os::send(channel_.get(), line, os::Blocking::no);
  return tag;
}

std::uint64_t Session::request_without_telling(Requested request) {
  return *untold_.insert(open(std::move(request))).first;
}

void Session::count_as_stop(std::uint64_t tag) {
  has_game_ = playing_ = halted_ = false;
  for (Observation& observation : timeline_) {
    if (auto* request = std::get_if<Requested>(&observation); request != nullptr && request->tag == tag)
      request->verb = Verb::stop;
  }
}

std::vector<Requested> Session::untold() const {
  std::vector<Requested> requests;
  requests.reserve(untold_.size());
  for (const std::uint64_t tag : untold_) requests.push_back(open_.at(tag));
  return requests;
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
  if (const auto* seen = std::get_if<Witnessed>(&observation)) note(*seen);
  if (auto* answer = std::get_if<Answered>(&observation)) {
    if (answer->verdict == "done" && is_open(answer->tag) && open_[answer->tag].generation != 0) {
      untold_.insert(answer->tag);
      return;
    }
    if (answer->verdict == "done") answer->verdict = "ok";
    note(*answer);
  }
  if (const auto* notice = std::get_if<Noticed>(&observation)) note(*notice);
  timeline_.push_back(std::move(observation));
}

void Session::note(const Witnessed& seen) {
  if (seen.event == "loaded") images_.note_load(seen);
  if (seen.event != "frame") return;
  last_frame_ = seen;
  ++frames_seen_;
}

void Session::note(const Answered& answer) {
  untold_.erase(answer.tag);
  const auto closed = open_.extract(answer.tag);
  if (closed.empty())
    throw ToolError("the subject broke the protocol: it answered {}, which is not an open request", answer.tag);
  const Requested& request = closed.mapped();
  if (request.generation != 0 && answer.ok()) {
    has_game_ = true;
    halted_ = false;
  }
  if (request.verb == Verb::stop) has_game_ = false;
  if (request.verb == Verb::pause || request.verb == Verb::resume) playing_ = request.verb == Verb::resume;
}

void Session::note(const Noticed& notice) {
  if (notice.topic == "halted") halted_ = true;
  if (notice.topic != "hello") return;
  const std::vector<std::string> words = split(notice.text);
  if (words.empty() || words.front() != "1")
    throw ToolError("the subject does not speak protocol 1: '* hello {}'", notice.text);
  verbs_.emplace(words.begin() + 1, words.end());
}

const Answered& Session::answer_to(std::uint64_t tag) const {
  for (auto observation = timeline_.rbegin(); observation != timeline_.rend(); ++observation) {
    const auto* answer = std::get_if<Answered>(&*observation);
    if (answer != nullptr && answer->tag == tag) return *answer;
  }
  throw ToolError("request {} has no answer yet", tag);
}

void Session::watch_in(std::vector<int>& descriptors) const {
  descriptors.push_back(channel_.get());
  if (process_) descriptors.push_back(process_->descriptor());
}

}  // namespace swapgate::harness
