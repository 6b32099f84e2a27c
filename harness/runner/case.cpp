#include "runner/case.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>

#include "runner/story.hpp"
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
      SWAPGATE_VERSION, context.subject.name, quote(context.subject.command), toolchain.version,
      quote(toolchain.sanitizer_flags), libc.data(), system.sysname, system.release, system.machine);
}

// All that somebody on another machine needs. Returns the command that replays it.
std::string keep_artifacts(Scenario scenario, const Evidence& evidence, const std::string& folder_id,
                           const Path& folder, const CaseContext& context) {
  scenario.subject = context.subject.is_built_in ? context.subject.name : "";
  if (!fs::exists(folder / "scenario.toml")) write_bytes(folder / "scenario.toml", to_toml(scenario));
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
  if (context.traces) command.emplace_back("--trace");
  return quote(command);
}

void take_judgement(CaseOutcome& outcome, bool is_exact) {
  Judgement judgement = judge(outcome.evidence);
  reports::CaseResult& result = outcome.result;
  outcome.first_violation = judgement.first_violation;
  result.findings = std::move(judgement.findings);
  result.tallies = std::move(judgement.tallies);
  if (judgement.first_violation || judgement.untested.empty()) {
    result.verdict = judgement.first_violation ? Verdict::fail : Verdict::pass;
    result.checked = std::move(judgement.checked);
  } else {
    // Another reloader may never go where the fault is. The one that the scenario was written for must.
    result.verdict = is_exact ? Verdict::error : Verdict::skip;
    result.reason = judgement.untested;
  }
}

}  // namespace

CaseOutcome run_case(const Scenario& scenario, const std::string& folder_id, const CaseContext& context,
                     DriveOptions options) {
  const auto start = std::chrono::steady_clock::now();
  CaseOutcome outcome{.result = {.id = scenario.id}};
  reports::CaseResult& result = outcome.result;
  const auto guarded = [&](const auto& work) {
    try {
      work();
    } catch (const std::exception& error) {
      result.verdict = Verdict::error;
      if (result.reason.empty()) result.reason = error.what();
    }
  };
  guarded([&] {
    options.folder = context.output.prepare_case(folder_id, context.replayed_file);
    options.traces = context.traces;
    auto driven = drive(scenario, context.subject, context.generator, options);
    if (const auto* skipped = std::get_if<Skipped>(&driven)) {
      result.verdict = Verdict::skip;
      result.reason = skipped->reason;
      return;
    }
    outcome.evidence = std::move(std::get<Evidence>(driven));
    take_judgement(outcome, context.subject.exact);
    std::set<std::string> unclaimed = result.broken_rules();
    std::erase_if(unclaimed, [&](const std::string& rule) { return context.subject.promises.contains(rule); });
    result.excuse(unclaimed, reports::Excuse::unclaimed);
    result.excuse(context.baseline.known_in(scenario.id), reports::Excuse::known);
  });
  guarded([&] {
    if (options.folder.empty()) return;
    const bool went_wrong = result.verdict == Verdict::fail || result.verdict == Verdict::error;
    if (!went_wrong && !context.keeps_passes) return context.output.discard_case(folder_id, context.replayed_file);
    std::string replay = keep_artifacts(scenario, outcome.evidence, folder_id, options.folder, context);
    if (went_wrong || result.is_excused()) result.replay = std::move(replay);
    if (went_wrong) tell_story(outcome, options.folder);
  });
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return outcome;
}

}  // namespace swapgate::harness
