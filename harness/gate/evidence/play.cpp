#include "gate/evidence/play.hpp"

namespace swapgate::harness {

std::string Request::outcome() const {
  if (!answer && succeeded()) return "it ran";
  if (!answer) return failed() ? "it never ran a frame" : "no answer";
  return succeeded() ? "ok" : fmt::format("{} at {}: {}", name_of(answer->reply), answer->step, answer->cause);
}

void Play::catch_up() {
  for (Position position = statuses_.size() - 1; position < end(); ++position) {
    Status status = now();
    open_.push_back(open_.back());
    std::visit(
        [&](const auto& each) {
          if constexpr (requires { this->take(each, position, status); }) this->take(each, position, status);
        },
        timeline_[position]);
    statuses_.push_back(status);
  }
}

void Play::take(const Requested& request, Position position, Status& status) {
  if (request.tag != requests_.size() + 1) throw ToolError("request {} is out of order", request.tag);
  Request& added = requests_.emplace_back(Request{request});
  added.opened = position;
  added.awaits_frames = request.is_unspoken;
  open_.back().push_back(request.tag);
  if (request.verb == Verb::resume) status.is_playing = true;
}

Request& Play::open_request(std::uint64_t tag) {
  if (std::ranges::count(open_.back(), tag) == 0)
    throw ToolError("the subject broke the protocol: it answered {}, which is not an open request", tag);
  return requests_[tag - 1];
}

void Play::take(const Answered& answer, Position position, Status& status) {
  Request& request = open_request(answer.tag);
  request.awaits_frames = answer.reply == Reply::done && request.is_attempt();
  if (request.awaits_frames) return;
  request.answer = answer;
  const bool succeeded = answer.reply == Reply::ok || answer.reply == Reply::done;
  close(request, succeeded ? Request::Ending::succeeded : Request::Ending::failed, position, status);
  if (succeeded && request.is_attempt()) status.is_state_shown = false;
}

void Play::take(const Watched& watched, Position position, Status& status) {
  Request& request = open_request(watched.tag);
  const bool has_run = !watched.has_timed_out && status.last_frame > request.opened &&
                       frame_at(*status.last_frame).by.generation == request.generation;
  close(request, has_run ? Request::Ending::succeeded : Request::Ending::failed, position, status);
}

void Play::close(Request& request, Request::Ending ending, Position position, Status& status) {
  invariant(request.ending == Request::Ending::open, "a request ends once");
  request.ending = ending;
  request.closed = position;
  request.awaits_frames = false;
  std::erase(open_.back(), request.tag);
  if (request.is_attempt() && request.succeeded()) {
    status.has_game = true;
    status.is_halted = false;
  }
  if (request.verb == Verb::pause) status.is_playing = false;
  if (request.is_stop()) status = {.is_playing = status.is_playing && request.verb == Verb::stop};
}

void Play::take(const Witnessed& seen, Position position, Status& status) const {
  if (const auto* fault = seen.as<event::Fault>(); fault != nullptr && fault->ends_play()) {
    if (!is_live({position, seen, *fault})) return;
    status.disrupted_at = position;
    status.is_state_shown = false;
  }
  if (!seen.is<event::Frame>()) return;
  // While a process dies on one thread, another may still run a frame or two.
  const auto* crash = status.disrupted_at ? std::get_if<Witnessed>(&timeline_[*status.disrupted_at]) : nullptr;
  if (seen.process != status.host || (crash != nullptr && crash->thread == seen.thread)) status.disrupted_at.reset();
  status.host = seen.process;
  status.last_frame = position;
  status.is_state_shown = true;
}

void Play::take(const Acted& act, Position position, Status& status) {
  if (act.deed == Acted::Deed::killed_host) {
    status.disrupted_at = position;
    status.is_state_shown = false;
  }
  if (act.deed != Acted::Deed::killed_subject) return;
  for (const std::uint64_t tag : std::vector(open_.back()))
    close(requests_[tag - 1], Request::Ending::abandoned, position, status);
  status = {};
}

void Play::take(const Noticed& notice, Position, Status& status) {
  if (notice.topic == NoticeTopic::halted) status.is_halted = true;
}

std::vector<const Request*> Play::open_at(Position position) const {
  std::vector<const Request*> open;
  for (const std::uint64_t tag : open_.at(std::min(position, end()))) open.push_back(&request(tag));
  return open;
}

const Request* Play::closed_at(Position position) const {
  for (const Request* each : open_at(position)) {
    if (each->closed == position && each->ending != Request::Ending::abandoned) return each;
  }
  return nullptr;
}

Seen<event::Frame> Play::frame_at(Position position) const {
  const auto& seen = std::get<Witnessed>(timeline_.at(position));
  return {position, seen, std::get<event::Frame>(seen.event)};
}

bool Play::has_deed(Acted::Deed deed, Period period) const {
  return std::ranges::any_of(all<Acted>(period), [&](const auto& act) { return act.what.deed == deed; });
}

bool Play::has_notice(NoticeTopic topic, Period period) const {
  return std::ranges::any_of(all<Noticed>(period), [&](const auto& notice) { return notice.what.topic == topic; });
}

bool Play::is_live(const Seen<event::Fault>& fault) const {
  return fault.event.is_in_frame() || fault.by.process == before(fault.position).host;
}

bool Play::was_survived(const Seen<event::Fault>& fault) const {
  bool was_refused = false;
  for (Position position = fault.position + 1; position < end(); ++position) {
    if (const auto* answer = std::get_if<Answered>(&timeline_[position])) was_refused |= answer->is_refusal();
    const auto* seen = std::get_if<Witnessed>(&timeline_[position]);
    if (seen == nullptr || seen->process != fault.by.process) continue;
    const bool goes_on = seen->is<event::Frame, event::Created, event::Loaded>();
    if (goes_on && (seen->thread == fault.by.thread || was_refused)) return true;
  }
  return false;
}

}  // namespace swapgate::harness
