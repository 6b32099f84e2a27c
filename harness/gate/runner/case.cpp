#include "gate/runner/case.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>

#include "gate/driver/applicability.hpp"
#include "gate/runner/machine.hpp"
#include "gate/runner/story.hpp"
#include "system/text.hpp"

namespace swapgate::harness {
namespace {

using reports::Verdict;

std::string versions(const CaseContext& context) {
  utsname system{};
  ::uname(&system);
  const Toolchain& toolchain = context.generator.toolchain();
  std::array<char, 64> libc{};
  ::confstr(_CS_GNU_LIBC_VERSION, libc.data(), libc.size());
  return fmt::format(
      "swapgate {}\nsubject: {}\ncommand: {}\ncompiler: {}\nsanitizer flags: {}\nlibc: {}\nsystem: {} {} {}\n",
      own_version(), context.subject.name, quote(context.subject.command), toolchain.version,
      quote(toolchain.sanitizer_flags), libc.data(), system.sysname, system.release, system.machine);
}

// All that somebody on another machine needs. Returns the command that replays it.
std::string keep_artifacts(const Scenario& scenario, const Evidence& evidence, const std::string& folder_id,
                           const Path& folder, const CaseContext& context) {
  if (!fs::exists(folder / "scenario.toml"))
    write_bytes(folder / "scenario.toml", to_toml(as_failed_on(scenario, context.subject)));
  write_bytes(folder / "versions.txt", versions(context));
  context.generator.write_sources(folder / "generations",
                                  evidence.plays.empty() ? scenario.generations : evidence.scenario.generations);
  std::string log;
  for (const Timeline& timeline : evidence.plays) {
    for (const Observation& observation : timeline) log += describe(observation) + "\n";
    log += "\n";
  }
  write_bytes(folder / "timeline.log", log);
  Words command{program_invocation_name, "replay", context.output.shown_path(folder_id) / "scenario.toml"};
  if (!context.subject.is_built_in) command += {"--subject", context.subject.name};
  if (context.make_observer) command.emplace_back("--trace");
  return quote(command);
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
    if (auto skip = skip_for(scenario, context.subject, context.verbs, context.generator)) {
      result = std::move(*skip);
    } else {
      outcome.evidence = drive(scenario, context.subject, context.generator, options);
      judge_into(outcome, context.subject);
    }
    context.baseline.apply_to(result);
    if (result.verdict == Verdict::fail) rule_out_machine(scenario, options.folder, context.generator);
  });
  guarded([&] {
    if (options.folder.empty()) return;
    const bool went_wrong = result.verdict == Verdict::fail || result.verdict == Verdict::error ||
                            (result.is_required && !outcome.evidence.plays.empty());
    if (!went_wrong && !context.keeps_passes) return context.output.discard_case(folder_id, context.replayed_file);
    std::string replay = keep_artifacts(scenario, outcome.evidence, folder_id, options.folder, context);
    if (went_wrong || result.is_excused()) result.replay = std::move(replay);
    if (went_wrong) tell_story(scenario, outcome, options.folder);
  });
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return outcome;
}

}  // namespace swapgate::harness
