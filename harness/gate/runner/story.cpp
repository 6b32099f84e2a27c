#include "gate/runner/story.hpp"

#include <fmt/ranges.h>

#include "swapgate/reports/writers.hpp"

namespace swapgate::harness {
namespace {

using reports::StoryLine;
constexpr std::size_t lines_before = 20;
constexpr std::size_t lines_after = 3;
constexpr std::size_t changes_limit = 12;

std::string name_or_nothing(const Evidence& evidence, int generation) {
  return generation != 0 ? evidence.label(generation) : "";
}

StoryLine line_for(const Evidence& evidence, const Play& play, const Request& request) {
  const std::string argument = request.frames != 0 ? concat(request.frames) : request.argument;
  StoryLine line{.generation = name_or_nothing(evidence, request.generation),
                 .what = concat(request.name(), " ", argument),
                 .outcome = reports::clipped(request.outcome(), 600)};
  if (request.verb != Verb::step) return line;
  const auto frames = play.events<event::Frame>(request.period());
  if (!frames.empty()) line.generation = evidence.label(frames.back().by.generation);
  if (frames.empty() && request.succeeded()) line.outcome = "no frame ran";
  return line;
}

std::optional<StoryLine> line_at(const Evidence& evidence, const Play& play, Position position) {
  const Observation& observation = play.timeline()[position];
  if (const auto* request = std::get_if<Requested>(&observation))
    return line_for(evidence, play, play.request(request->tag));
  if (const auto* seen = std::get_if<Witnessed>(&observation); seen != nullptr && seen->is<event::Fault>())
    return StoryLine{evidence.label(seen->generation), "planted fault", details_of(seen->event)};
  if (const auto* notice = std::get_if<Noticed>(&observation)) {
    if (notice->topic == NoticeTopic::hello || notice->topic == NoticeTopic::log) return std::nullopt;
    return StoryLine{"", std::string(name_of(notice->topic)), reports::clipped(notice->text, 600)};
  }
  if (const auto* act = std::get_if<Acted>(&observation))
    return StoryLine{name_or_nothing(evidence, act->generation), "harness", std::string(describe(act->deed))};
  if (const auto* lost = std::get_if<Lost>(&observation)) return StoryLine{"", "lost", lost->what};
  return std::nullopt;
}

// Steps that repeat are told once.
std::vector<StoryLine> story_around(const Evidence& evidence, Locus violation) {
  const Play play(evidence.plays.at(violation.play));
  std::vector<StoryLine> lines;
  std::size_t violating_line = 0;
  for (Position position = 0; position < play.end(); ++position) {
    const auto line = line_at(evidence, play, position);
    if (line && (lines.empty() || lines.back() != *line)) lines.push_back(*line);
    if (position <= violation.position && !lines.empty()) violating_line = lines.size() - 1;
  }
  if (lines.empty()) return lines;
  lines[violating_line].is_violation = true;
  lines.resize(std::min(lines.size(), violating_line + lines_after + 1));
  lines.erase(lines.begin(), lines.end() - static_cast<std::ptrdiff_t>(std::min(lines.size(), lines_before)));
  return lines;
}

std::string fields_of(const SchemaPlan& schema) {
  std::vector<std::string> fields;
  fields.reserve(schema.fields.size());
  for (const FieldPlan& field : schema.fields) fields.push_back(field.name + " " + field.kind);
  return fmt::format("{}", fmt::join(fields, ", "));
}

std::vector<std::string> traits_of(const GenerationPlan& plan, const SchemaPlan& first) {
  const SchemaPlan& schema = plan.schema;
  std::vector<std::string> parts;
  if (schema.fields != first.fields)
    parts.push_back(concat("has the fields (", fields_of(schema), ") in place of (", fields_of(first), ")"));
  if (schema.moods != first.moods) parts.emplace_back("renumbers an enum");
  if (schema.items != first.items)
    parts.emplace_back(schema.items ? "adds a type of object" : "removes a type of object");
  if (schema.version != first.version) parts.push_back(concat("has schema version ", schema.version));
  if (schema.bulk_bytes > 0) parts.push_back(concat("has an array of ", schema.bulk_bytes, " bytes in its state"));
  if (!schema.pointer.empty()) parts.push_back("keeps a pointer to a " + schema.pointer + " in its state");
  for (const std::string& trait : plan.traits) parts.push_back("is built with " + trait);
  if (plan.fault) parts.push_back(concat("has the fault ", plan.fault->kind, " at ", plan.fault->place));
  if (!plan.build_fault.empty()) parts.push_back("fails to build, by " + plan.build_fault);
  return parts;
}

std::vector<std::string> changes_in(const Scenario& scenario, const Evidence& evidence) {
  std::vector<std::string> changes;
  if (!scenario.about.empty()) changes.push_back(scenario.about);
  for (const GenerationPlan& plan : scenario.generations) {
    const std::vector<std::string> parts = traits_of(plan, scenario.generation(1).schema);
    if (!parts.empty())
      changes.push_back(fmt::format("{} {}", evidence.label(plan.number), fmt::join(parts, ", and ")));
  }
  for (const Action& action : scenario.actions) {
    if (!action.truncate.empty())
      changes.push_back(concat("the file of ", action.argument, " is cut at ", action.truncate));
    if (action.hands_over_a_file() && action.manner().deletes) changes.emplace_back("the module's file is deleted");
    if (action.same_time) changes.push_back(concat("the file of ", action.argument, " has the time of the one before"));
  }
  changes.resize(std::min(changes.size(), changes_limit));
  return changes;
}

// A wrong field or a leak is told in full by its finding.
bool log_helps(const reports::CaseResult& result) {
  return result.verdict == reports::Verdict::error || std::ranges::any_of(result.findings, [](const auto& finding) {
           return finding.harm != reports::Harm::wrong_result && finding.harm != reports::Harm::leak;
         });
}

}  // namespace

void tell_story(const Scenario& scenario, CaseOutcome& outcome, const Path& folder) {
  reports::CaseResult& result = outcome.result;
  if (log_helps(result))
    result.log = reports::clipped(os::read_file(folder / "subject.log", SIZE_MAX).value_or(""), 8000);
  if (!outcome.first_violation) return;
  result.changes = changes_in(scenario, outcome.evidence);
  result.story = story_around(outcome.evidence, *outcome.first_violation);
}

}  // namespace swapgate::harness
