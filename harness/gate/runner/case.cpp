#include "gate/runner/case.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>

#include "gate/runner/story.hpp"
#include "swapgate/reports/overview.hpp"
#include "system/text.hpp"

namespace swapgate::harness {
namespace {

using reports::Verdict;

std::string versions(const CaseContext& context) {
  utsname system{};
  ::uname(&system);
  const Subject& subject = context.kind.subject();
  std::array<char, 64> libc{};
  ::confstr(_CS_GNU_LIBC_VERSION, libc.data(), libc.size());
  return fmt::format("swapgate {}\nsubject: {}\ncommand: {}\n{}libc: {}\nsystem: {} {} {}\n", own_version(),
                     subject.name, quote(subject.command), context.kind.describe_tools(), libc.data(), system.sysname,
                     system.release, system.machine);
}

// All that somebody on another machine needs. Returns the command that replays it.
std::string keep_artifacts(const Scenario& scenario, const Evidence& evidence, const std::string& folder_id,
                           const Path& folder, const CaseContext& context) {
  if (!fs::exists(folder / "scenario.toml"))
    write_bytes(folder / "scenario.toml", to_toml(as_failed_on(scenario, context.kind.subject())));
  write_bytes(folder / "versions.txt", versions(context));
  context.kind.write_generations(folder / "generations",
                                 evidence.plays.empty() ? scenario.generations : evidence.scenario.generations);
  std::string log;
  for (const Timeline& timeline : evidence.plays) {
    for (const Observation& observation : timeline) log += describe(observation) + "\n";
    log += "\n";
  }
  write_bytes(folder / "timeline.log", log);
  Words command{program_invocation_name, "replay", context.output.shown_path(folder_id) / "scenario.toml"};
  if (context.make_observer) command.emplace_back("--trace");
  return quote(command + context.kind.replay_arguments());
}

void judge_into(CaseOutcome& outcome, const Subject& subject) {
  Judgement judgement = judge(outcome.evidence);
  outcome.first_violation = judgement.first_violation;
  reports::CaseResult& result = outcome.result = std::move(judgement.result);
  // The subject that the scenarios were written for must go everywhere, so a gap is a mistake in one of them.
  if (subject.exact && result.verdict == Verdict::skip) result = {.id = result.id, .reason = result.reason};
  const auto is_unclaimed = [&](const reports::Finding& finding) {
    return !subject.promises.contains(finding.rule) || subject.waives.contains(finding.cause);
  };
  result.excuse(is_unclaimed, reports::Excuse::unclaimed);
}

bool is_worse_than_a_leak(const reports::CaseResult& result) {
  return result.verdict == Verdict::fail && !reports::only_leaks(result);
}

// Returns the scenario that replays the outcome. A failure on an engine that had been through other scenarios is tried
// again on a new one. If it does not come again, it needs them too.
Scenario drive_and_judge(const Scenario& scenario, CaseOutcome& outcome, const CaseContext& context,
                         const DriveOptions& options) {
  const auto attempt = [&](const Scenario& steps) {
    CaseOutcome judged{.evidence = context.kind.drive(steps, options)};
    judge_into(judged, context.kind.subject());
    return judged;
  };
  outcome = attempt(scenario);
  std::optional<Scenario> history = context.kind.history();
  if (!history || (!is_worse_than_a_leak(outcome.result) && !outcome.result.is_required)) return scenario;

  const CaseOutcome first = outcome;
  const std::string first_log = read_bytes(options.folder / "subject.log");
  context.kind.start_afresh();
  outcome = attempt(scenario);
  const bool had_ended_well = std::ranges::any_of(first.evidence.plays.front(), [](const Observation& observation) {
    const auto* lost = std::get_if<Lost>(&observation);
    return lost != nullptr && lost->is_a_clean_exit;
  });
  if (is_worse_than_a_leak(outcome.result) || !is_worse_than_a_leak(first.result) || had_ended_well) return scenario;

  history->id = scenario.id;
  history->about = "All that one engine had been through when it failed: " + scenario.about;
  context.kind.start_afresh();
  outcome = attempt(*history);
  if (is_worse_than_a_leak(outcome.result)) return *history;
  outcome = first;
  write_bytes(options.folder / "subject.log", first_log);
  for (reports::Finding& finding : outcome.result.findings) finding.message += " (it did not happen in two more tries)";
  return *history;
}

}  // namespace

Scenario as_failed_on(Scenario scenario, const Subject& subject) {
  scenario.subject = subject.is_built_in ? subject.name : "your-own";
  return scenario;
}

CaseOutcome run_case(const Scenario& scenario, const std::string& folder_id, const CaseContext& context,
                     DriveOptions options) {
  const auto start = std::chrono::steady_clock::now();
  CaseOutcome outcome{.result = {.id = scenario.id}};
  reports::CaseResult& result = outcome.result;
  Scenario replayable = scenario;
  const auto guarded = [&](const auto& work) {
    try {
      work();
    } catch (const std::exception& error) {
      if (result.verdict != Verdict::error || result.reason.empty())
        result = {.id = scenario.id, .reason = error.what()};
      outcome.first_violation.reset();
    }
  };
  guarded([&] {
    options.folder = context.output.prepare_case(folder_id, context.replayed_file);
    options.make_observer = context.make_observer;
    options.repetition = context.repetition;
    if (auto skip = context.kind.skip_for(scenario)) {
      result = std::move(*skip);
    } else {
      replayable = drive_and_judge(scenario, outcome, context, options);
    }
    context.baseline.apply_to(result);
    if (result.verdict == Verdict::fail) context.kind.rule_out_machine(scenario, options.folder);
  });
  guarded([&] {
    if (options.folder.empty()) return;
    const bool went_wrong = result.verdict == Verdict::fail || result.verdict == Verdict::error ||
                            (result.is_required && !outcome.evidence.plays.empty());
    if (!went_wrong && !context.keeps_passes) return context.output.discard_case(folder_id, context.replayed_file);
    std::string replay = keep_artifacts(replayable, outcome.evidence, folder_id, options.folder, context);
    if (went_wrong || result.is_excused()) result.replay = std::move(replay);
    if (went_wrong) tell_story(scenario, outcome, options.folder);
  });
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return outcome;
}

}  // namespace swapgate::harness
