#include "driver/prober.hpp"

#include <thread>

namespace swapgate::harness {

Answered Prober::ask(Session& session, const Action& action, Requested request, std::string_view verb,
                     const std::string& argument) {
  const bool is_attempt = request.generation != 0;
  const std::uint64_t tag = subject_.watches && verb == "reload" ? session.request_without_telling(std::move(request))
                                                                 : session.request(std::move(request), verb, argument);
  if (!action.wait) return {};
  rig_.wait(session, Rig::Until::answered, fmt::format("answer to {}", verb), [&] { return !session.is_open(tag); });
  if (is_attempt) infer_outcomes(session);
  return session.answer_to(tag);
}

Answered Prober::ask(Session& session, const Action& action) {
  return ask(session, action, {.verb = action.verb, .expect = action.expect}, form_of(action.verb).name,
             action.argument);
}

void Prober::await_all(Session& session) {
  rig_.wait(session, Rig::Until::answered, "answer", [&] { return !session.is_busy(); });
  infer_outcomes(session);
}

void Prober::infer_outcomes(Session& session) {
  for (const Requested& attempt : session.untold()) {
    const auto deadline = std::chrono::steady_clock::now() + subject_.reloads_within;
    const std::uint64_t frames_before = session.frames_seen();
    const auto has_run = [&] {
      return session.frames_seen() > frames_before && session.last_frame().generation == attempt.generation;
    };
    for (int frames = 0; !has_run() && (frames < 2 || std::chrono::steady_clock::now() < deadline); ++frames) {
      if (frames >= 2) std::this_thread::sleep_for(std::chrono::milliseconds(16));  // As a game would.
      run_frames(session, 1, {});
    }
    session.record(has_run() ? Answered{attempt.tag, "ok", "", "", true}
                             : Answered{attempt.tag, "refused", "some step", "it ran no frame", true});
  }
}

bool Prober::run_frames(Session& session, std::uint64_t frames, const Expectation& expect) {
  if (session.is_playing()) {
    const std::uint64_t goal = session.frames_seen() + frames;
    rig_.wait(session, Rig::Until::witnessed, "frame while playing",
              [&] { return session.frames_seen() >= goal || session.is_halted(); });
    return true;
  }
  const Requested request{
      .verb = Verb::step, .frames = frames, .expect = expect, .tentative = !session.has_game() || session.is_halted()};
  const std::uint64_t frames_before = session.frames_seen();
  const Answered answer = ask(session, {}, request, "step", std::to_string(frames));
  // One that recovers within its own process need not say so.
  const bool has_recovered = answer.ok() && session.frames_seen() == frames_before && rig_.take_recent_fault();
  return answer.verdict != "host-failed" && !has_recovered;
}

void Prober::probe(Session& session, const Action& action) {
  if (action.frames == 0) return;
  if (action.expect.is_of_a_frame()) session.record(Expected{action.expect});
  for (int failures = 0; session.has_game() && !session.is_halted() && !run_frames(session, action.frames, {});) {
    if (++failures < recoveries_in_a_row_limit) continue;
    session.record(Lost{fmt::format("the host failed {} times in a row, with no end in sight", failures)});
    throw SubjectLost();
  }
  take_sample(session);
}

void Prober::take_sample(Session& session) {
  const bool is_settled = session.has_game() && !session.is_halted() && !session.is_busy() && !session.is_playing();
  rig_.sample(session, is_settled ? Sampled::Moment::settled : Sampled::Moment::busy);
}

}  // namespace swapgate::harness
