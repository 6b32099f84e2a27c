#include "runner/handshake.hpp"

#include <array>

namespace swapgate::harness {
namespace {

// What it leaves behind, or does that a sanitizer objects to, is the reloader's own affair.
std::string problems_in(const Evidence& evidence) {
  const Judgement judgement = judge(evidence);
  std::string problems;
  for (const reports::Finding& finding : judgement.findings) {
    using enum Rule;
    if (std::ranges::count(std::array{survives, rollback_exact, fresh_code, state_carried, retire_order},
                           rule_named(finding.rule)) > 0) {
      problems += "\n  " + finding.message;
    }
  }
  if (judgement.untested.empty()) return problems;
  return problems +
         "\n  the specimen witnessed no frame: the dialect must call specimen_run_frame, and the subject must keep its "
         "environment";
}

}  // namespace

void shake_hands(const CaseContext& context) {
  prepare(context.subject);
  const std::string first(first_generation);
  const Scenario scenario{.id = "subject/handshake",
                          .generations = {{first, 1}},
                          .actions = {{.verb = Verb::load, .argument = first, .frames = 3}}};
  const DriveOptions options{.folder = context.output.prepare_case(scenario.id), .is_handshake = true};
  std::string problems;
  try {
    problems = problems_in(std::get<Evidence>(drive(scenario, context.subject, context.generator, options)));
  } catch (const ToolError& error) {
    problems = concat("\n  ", error.what());
  }
  if (problems.empty()) return context.output.discard_case(scenario.id);
  const std::string log = os::read_file(options.folder / "subject.log", SIZE_MAX).value_or("").substr(0, 2000);
  throw ToolError(
      "the subject's adapter or dialect is broken: it cannot load one good module, run 3 frames and stop.{}{}{}",
      problems, log.empty() ? "" : "\nIts output:\n", log);
}

}  // namespace swapgate::harness
