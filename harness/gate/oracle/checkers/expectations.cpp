// A scenario's own expectations: which answer, at which step, in which words.
#include "gate/oracle/checkers.hpp"

namespace swapgate::harness {
namespace {

constexpr const char* never_tested = "an expectation was never put to the test: its answer or its frame did not come";

Rule rule_for(NoticeTopic topic) {
  switch (topic) {
    case NoticeTopic::resident: return Rule::image_released;
    case NoticeTopic::waiting: return Rule::one_writer;
    case NoticeTopic::misuse: return Rule::retire_order;
    case NoticeTopic::leak: return Rule::no_residue;
    case NoticeTopic::hello:
    case NoticeTopic::recovered:
    case NoticeTopic::halted:
    case NoticeTopic::crash:
    case NoticeTopic::log: break;
  }
  return Rule::survives;
}

Rule rule_for_wrong_verdict(const Request& request) {
  if (request.verb == Verb::of_plugin) return Rule::refusal_explained;
  if (request.succeeded()) return Rule::fresh_code;
  return request.was_answered(Reply::host_failed) ? Rule::survives : Rule::refusal_explained;
}

void check_answer(const Evidence& evidence, const Request& request, Findings& findings) {
  const Expectation expect = request.expect.binding(evidence.subject.supports);
  if (!expect.is_of_an_answer()) return;
  if (!request.answer) return findings.unknown(never_tested);
  const std::string what =
      concat(request.name(), request.is_attempt() ? " of " + evidence.label(request.generation) : "");
  const Violation unclear{Rule::refusal_explained, Cause::expectation_missed, request.closed};
  if (!expect.verdict.empty() && expect.verdict != name_of(request.succeeded() ? Reply::ok : request.answer->reply)) {
    findings.add({rule_for_wrong_verdict(request), Cause::expectation_missed, request.closed},
                 "{}: expected {}, got {}", what, expect.verdict, request.outcome());
  } else if (!expect.step.empty() && expect.step != request.answer->step) {
    findings.add(unclear, "{}: expected the step {}, got {}", what, expect.step, request.outcome());
  } else if (!contains(request.answer->cause, expect.cause)) {
    findings.add(unclear, "{}: expected a cause with '{}', got {}", what, expect.cause, request.outcome());
  }
}

void check_notice(const Play& play, const Recorded<Expected>& expected, Findings& findings) {
  const Expected& wanted = expected.what;
  const bool was_given = std::ranges::any_of(play.all<Noticed>({.end = expected.position}),
                                             [&](const auto& notice) { return wanted.is_met_by(notice.what); });
  findings.require(was_given, {rule_for(*wanted.topic), Cause::expectation_missed, expected.position},
                   "expected a {} notice with '{}'", name_of(*wanted.topic),
                   wanted.expect.cause.empty() ? wanted.expect.reason : wanted.expect.cause);
}

// It applies to the first frame before the next such expectation.
void check_next_frame(const Evidence& evidence, const Play& play, const Expectation& expect, Period period,
                      Findings& findings) {
  const auto frames = play.events<event::Frame>(period);
  if (frames.empty()) return findings.unknown(never_tested);
  const Seen<event::Frame>& frame = frames.front();
  if (!expect.runs.empty() && evidence.scenario.generation(expect.runs).number != frame.by.generation) {
    findings.add({Rule::fresh_code, Cause::wrong_generation, frame.position}, "{} ran, expected {}",
                 evidence.label(frame.by.generation), expect.runs);
  }
  if (!expect.resumes_at) return;
  findings.require(frame.event.frames_before == *expect.resumes_at,
                   {Rule::survives, Cause::recovery_wrong, frame.position}, "play went on from frame {}, expected {}",
                   frame.event.frames_before, *expect.resumes_at);
}

}  // namespace

void check_expectations(const Evidence& evidence, const Play& play, Findings& findings) {
  for (const Request& request : play.requests()) check_answer(evidence, request, findings);
  Position next = never;
  const auto expectations = play.all<Expected>();
  for (const auto& expected : expectations | std::views::reverse) {
    if (expected.what.topic) {
      check_notice(play, expected, findings);
      continue;
    }
    const Period period{.begin = expected.position, .end = std::exchange(next, expected.position)};
    const Expectation bound = expected.what.expect.binding(evidence.subject.supports);
    if (bound.is_of_a_frame()) check_next_frame(evidence, play, bound, period, findings);
  }
  if (play.has_deed(Acted::Deed::dropped_expectation, {})) findings.unknown(never_tested);
}

}  // namespace swapgate::harness
