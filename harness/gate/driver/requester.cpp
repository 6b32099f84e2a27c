#include "gate/driver/requester.hpp"

#include <thread>

namespace swapgate::harness {
namespace {

constexpr std::chrono::milliseconds frame_time(16);
constexpr std::int64_t background_work_limit_frames = std::chrono::seconds(60) / frame_time;
// Enough to tell a lost frame or two from a game that has stopped.
constexpr int short_steps_limit = 4;

}  // namespace

Request Requester::ask(Session& session, Requested request, std::string_view verb, const std::string& argument,
                       bool waits) {
  const bool is_attempt = request.generation != 0;
  request.is_unspoken = subject_.watches && verb == "reload";
  const std::uint64_t tag = session.request(std::move(request), verb, argument);
  if (waits) {
    run_.wait(session, SubjectRun::Until::answered, concat("answer to ", verb),
              [&] { return !session.owes_answer(tag); });
    if (is_attempt) watch_untold_attempts(session);
  }
  return session.play().request(tag);
}

Request Requester::ask(Session& session, const Action& action) {
  return ask(session, {.verb = action.verb, .expect = action.expect}, action.form().name, action.argument, action.wait);
}

void Requester::await_all(Session& session) {
  run_.wait(session, SubjectRun::Until::answered, "answer", [&] { return !session.is_busy(); });
  watch_untold_attempts(session);
}

void Requester::watch_untold_attempts(Session& session) {
  std::vector<Request> untold;
  for (const Request* request : session.play().open_at(never)) {
    if (request->awaits_frames) untold.push_back(*request);
  }
  for (const Request& attempt : untold) watch_for(session, attempt);
}

// The wait is counted in frames, so a busy machine makes it longer and no less fair.
void Requester::watch_for(Session& session, const Request& attempt) {
  const auto has_run = [&] {
    return session.now().last_frame > attempt.opened && session.last_frame()->generation == attempt.generation;
  };
  const auto works_in_background = [&] {
    const ProcessActivity activity = activity_of(run_.processes().of(session));
    return activity.threads > 1 && activity.is_working && !session.now().is_playing;
  };
  constexpr std::int64_t unpaced_frames = 2;
  const std::int64_t usual_frames = unpaced_frames + (subject_.reloads_within / frame_time);
  for (std::int64_t frame = 0; !has_run() && frame < usual_frames + background_work_limit_frames; ++frame) {
    if (frame >= unpaced_frames) std::this_thread::sleep_for(frame_time);
    if (frame >= usual_frames && !works_in_background()) break;
    if (frame > unpaced_frames && subject_.delivery != Delivery::source) run_.go_idle();
    run_frames(session, 1);
  }
  session.record(Watched{attempt.tag});
}

bool Requester::run_frames(Session& session, std::uint64_t frames, const Expectation& expect) {
  const Period from_now{.begin = session.play().end()};
  const auto have_run = [&] { return session.play().events<event::Frame>(from_now).size() >= frames; };
  if (session.now().is_playing) {
    run_.wait(session, SubjectRun::Until::witnessed, "frame while playing",
              [&] { return have_run() || session.now().is_halted; });
    return true;
  }
  const Requested request{.verb = Verb::step, .frames = frames, .expect = expect};
  return ask(session, request, "step", std::to_string(frames)).succeeded() && have_run();
}

void Requester::probe(Session& session, const Action& action) {
  if (action.frames == 0) return;
  if (action.expect.is_of_a_frame()) session.record(Expected{.expect = action.expect});
  int host_failures = 0;
  int short_steps = 0;
  while (session.now().can_run_frames() && short_steps < short_steps_limit && !run_frames(session, action.frames)) {
    if (session.play().requests().back().was_answered(Reply::host_failed)) {
      ++host_failures;
    } else {
      ++short_steps;
    }
    if (host_failures < recoveries_in_a_row_limit) continue;
    session.record(Lost{.way = Lost::Way::died,
                        .what = concat("the host failed ", host_failures, " times in a row, with no end in sight")});
    throw SubjectLost();
  }
  take_sample(session);
}

void Requester::take_sample(Session& session) {
  const bool is_settled = session.now().can_run_frames() && !session.is_busy() && !session.now().is_playing;
  run_.sample(session, is_settled ? Sampled::Moment::settled : Sampled::Moment::busy);
}

}  // namespace swapgate::harness
