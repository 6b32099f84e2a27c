#include "gate/runner/handshake.hpp"

#include <array>

#include "gate/oracle/oracle.hpp"
#include "gate/runner/machine.hpp"
#include "gate/runner/sanitized_start.hpp"
#include "gate/runner/subject_build.hpp"
#include "targets/linux/disks.hpp"
#include "targets/linux/sanitizer_trouble.hpp"

namespace swapgate::harness {
namespace {

const std::string handshake_id = "subject/handshake";

// What it leaves behind, or does that a sanitizer objects to, is the reloader's own affair.
std::string problems_in(const Evidence& evidence) {
  const reports::CaseResult result = judge(evidence).result;
  std::string problems;
  for (const reports::Finding& finding : result.findings) {
    using enum Rule;
    constexpr std::array basic_rules{survives, rollback_exact, fresh_code, state_carried, retire_order};
    if (std::ranges::count(basic_rules, rule_named(finding.rule)) > 0) problems += "\n  " + finding.message;
  }
  if (Play(evidence.plays.front()).events<event::Frame>().empty())
    problems += "\n  the specimen witnessed no frame: the dialect must call specimen_run_frame";
  return problems;
}

// Apart from the modules and their copies.
std::set<Path> files_mapped_in(const Evidence& evidence) {
  const Play play(evidence.plays.front());
  std::set<Path> files;
  for (const auto& [position, sample] : play.all<Sampled>()) {
    for (const Usage* usage : {&sample.host_usage, &sample.subject_usage}) {
      for (const auto& [name, count] : usage->mappings) files.insert(name);
    }
  }
  for (const auto& load : play.events<event::Loaded>()) files.erase(load.event.path);
  return files;
}

}  // namespace

Handshake shake_hands(const Subject& subject, const Generator& generator, const OutputFolder& output) {
  if (generator.is_sanitized()) turn_off_address_randomisation();  // A build may run programs that it has made.
  prepare(subject);
  prepare_for_sanitizers(subject.command, generator.is_sanitized());
  const std::string first(first_generation);
  const Scenario scenario{.id = handshake_id,
                          .generations = {{.name = first, .number = 1}},
                          .actions = {{.verb = Verb::load, .argument = first, .frames = 3}}};
  DriveOptions options{.folder = output.prepare_case(handshake_id), .is_handshake = true};
  require_executable(options.folder, "give another --out");
  std::string problems;
  Handshake handshake;
  std::set<Path> mapped;
  try {
    handshake.verbs = ask_for_verbs(subject, generator.target(), options);
    if (!subject.is_built_in) {
      options.folder = output.prepare_case(handshake_id);
      const Evidence evidence = drive(scenario, subject, generator, options);
      problems = problems_in(evidence);
      mapped = files_mapped_in(evidence);
    }
  } catch (const SanitizerTrouble&) {
    throw;
  } catch (const ToolError& error) {
    problems = concat("\n  ", error.what());
  }
  if (problems.empty()) {
    output.discard_case(handshake_id);
    handshake.build = digest_of_build(subject, mapped);
    return handshake;
  }
  rule_out_machine(scenario, options.folder, generator);
  const std::string log = os::read_file(options.folder / "subject.log", SIZE_MAX).value_or("").substr(0, 2000);
  throw ToolError(
      "the subject's adapter or dialect is broken: it cannot load one good module, run 3 frames and stop.{}{}{}",
      problems, log.empty() ? "" : "\nIts output:\n", log);
}

}  // namespace swapgate::harness
