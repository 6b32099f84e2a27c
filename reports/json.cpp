#include <array>
#include <sstream>
#include <stdexcept>

#include "results_json.hpp"
#include "results_reader.hpp"
#include "swapgate/reports/writers.hpp"

namespace swapgate::reports {
namespace {

constexpr int format_version = 1;

void check_format(const Json& format) {
  if (format != format_version) {
    throw std::runtime_error("it has the format " + format.dump() + ", and this version reads format 1");
  }
}

template <class Enum>
Enum parse_name(const Json& name, Enum last) {
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    if (name.get<std::string>() == name_of(static_cast<Enum>(value))) return static_cast<Enum>(value);
  }
  throw std::runtime_error("unknown value " + name.dump());
}

constexpr std::array finding_details{std::pair{"name", &Finding::name},       std::pair{"old", &Finding::before},
                                     std::pair{"new", &Finding::after},       std::pair{"cure", &Finding::cure},
                                     std::pair{"cause", &Finding::cause},     std::pair{"summary", &Finding::summary},
                                     std::pair{"symptom", &Finding::symptom}, std::pair{"library", &Finding::library}};

Json finding_to_json(const Finding& finding, const Repository& repository) {
  Json json{{"rule", finding.rule},
            {"severity", name_of(finding.severity)},
            {"message", finding.message},
            {"excuse", name_of(finding.excuse)},
            {"harm", name_of(finding.harm)}};
  if (finding.amount > 0) json.update({{"amount", finding.amount}, {"tolerance", finding.tolerance}});
  for (const auto& [key, member] : finding_details) {
    if (!(finding.*member).empty()) json[key] = finding.*member;
  }
  if (!finding.source.file.empty()) json.update({{"file", finding.source.file}, {"line", finding.source.line}});
  // A merge may run in another folder, or on another machine.
  const std::string& in_repository = repository.name_of(finding.source.file);
  if (in_repository != finding.source.file) json["repository_file"] = in_repository;
  return json;
}

Finding finding_from_json(const Json& json, FileNames names) {
  Finding finding{json.at("rule"), parse_name(json.at("severity"), Severity::error), json.at("message"),
                  parse_name(json.at("excuse"), Excuse::known)};
  for (const auto& [key, member] : finding_details) finding.*member = json.value(key, "");
  finding.source = {json.value("file", ""), json.value("line", std::uint64_t{0})};
  if (names == FileNames::in_repository) finding.source.file = json.value("repository_file", finding.source.file);
  if (json.contains("harm")) finding.harm = parse_name(json.at("harm"), Harm::leak);
  finding.amount = json.value("amount", std::uint64_t{0});
  finding.tolerance = json.value("tolerance", std::uint64_t{0});
  return finding;
}

CaseResult case_from_json(const Json& json, FileNames names) {
  CaseResult result;
  json.at("id").get_to(result.id);
  result.verdict = parse_name(json.at("verdict"), Verdict::skip);
  for (const Json& finding : json.at("findings")) result.findings.push_back(finding_from_json(finding, names));
  json.at("reason").get_to(result.reason);
  json.at("checked").get_to(result.checked);
  json.at("tallies").get_to(result.tallies);
  json.at("replay").get_to(result.replay);
  json.at("seconds").get_to(result.seconds);
  json.at("required").get_to(result.is_required);
  result.preset = json.value("preset", "");
  result.needs = json.value("needs", result.needs);
  result.changes = json.value("changes", result.changes);
  result.log = json.value("log", "");
  for (const Json& line : json.value("story", Json::array())) {
    result.story.push_back({line.at("generation"), line.at("what"), line.at("outcome"), line.at("violation")});
  }
  for (const Json& each : json.value("state", Json::array()))
    result.state_change.push_back({each.at("field"), each.at("old"), each.at("new"), each.value("expected", ""),
                                   each.value("first_wrong", false)});
  return result;
}

}  // namespace

Json cause_to_json(const RankedCause& cause) {
  return {{"id", cause.id},
          {"summary", cause.summary},
          {"cure", cause.cure},
          {"harm", name_of(cause.harm)},
          {"blocks", cause.blocks},
          {"rules", cause.rules},
          {"example", {{"id", cause.example.id}, {"message", cause.message}, {"replay", cause.example.replay}}}};
}

Json case_to_json(const CaseResult& result, const Repository& repository) {
  Json findings = Json::array();
  for (const Finding& finding : result.findings) findings.push_back(finding_to_json(finding, repository));
  Json json{{"id", result.id},         {"verdict", name_of(result.verdict)}, {"findings", std::move(findings)},
            {"reason", result.reason}, {"checked", result.checked},          {"tallies", result.tallies},
            {"replay", result.replay}, {"seconds", result.seconds},          {"required", result.is_required}};
  if (!result.preset.empty()) json["preset"] = result.preset;
  if (!result.needs.empty()) json["needs"] = result.needs;
  if (!result.changes.empty()) json["changes"] = result.changes;
  if (!result.log.empty()) json["log"] = result.log;
  for (const StoryLine& line : result.story) {
    json["story"].push_back({{"generation", line.generation},
                             {"what", line.what},
                             {"outcome", line.outcome},
                             {"violation", line.is_violation}});
  }
  for (const FieldChange& each : result.state_change)
    json["state"].push_back({{"field", each.field},
                             {"old", each.before},
                             {"new", each.after},
                             {"expected", each.expected},
                             {"first_wrong", each.is_first_wrong}});
  return json;
}

Json json_without_causes(const Report& report) {
  const RunResults& results = report.head;
  Json rules = Json::object();
  for (const std::string& rule : results.rules)
    rules[rule] = report.census.checked.contains(rule) ? "checked" : "not observable";
  Json shards = Json::array();
  for (const Shard& each : results.shards) {
    shards.push_back({{"preset", each.preset},
                      {"subject", each.subject},
                      {"work", each.work},
                      {"number", each.number},
                      {"count", each.count}});
    if (each.has_evidence) shards.back()["evidence"] = true;
    if (!each.build.empty()) shards.back()["build"] = each.build;
  }
  return {{"format", format_version},
          {"tool", "swapgate"},
          {"subject", results.subject},
          {"shards", shards},
          {"rules", rules},
          {"promises", results.promises},
          {"overview", report.overview},
          {"causes", Json::array()},
          {"unlocks", report.unlocks}};
}

void write_json(std::ostream& out, const Report& report, const Surroundings& surroundings) {
  Json head = json_without_causes(report);
  for (const RankedCause& cause : report.causes)
    head["causes"].emplace_back(cause_to_json(cause))["results"] = cause.results;
  head["results"] = Json::array();
  JsonList cases(out, head);
  report.cases.for_each([&](const CaseResult& result) { cases.add(case_to_json(result, surroundings.repository)); });
  cases.finish();
}

std::string to_json(const RunResults& results) {
  std::ostringstream text;
  write_json(text, Report(results), {});
  return text.str();
}

RunResults from_json(const std::string& text) {
  std::istringstream stream(text);
  return from_json(stream);
}

RunResults from_json(std::istream& text) {
  std::vector<CaseResult> cases;
  RunResults results =
      read_results(text, FileNames::in_working_folder, [&](const CaseResult& result) { cases.push_back(result); });
  results.cases = std::move(cases);
  return results;
}

RunResults read_results(std::istream& text, FileNames names, const Cases::Visit& take) {
  RunResults results;
  std::string section;
  // Each result is taken, and dropped from the document, as soon as it is read.
  const Json json = Json::parse(text, [&](int depth, Json::parse_event_t event, Json& parsed) {
    using Event = Json::parse_event_t;
    if (depth > 16) throw std::runtime_error("it is nested too deeply");
    if (depth == 1 && event == Event::key) section = parsed;
    if (depth == 1 && event == Event::value && section == "format") check_format(parsed);
    if (depth != 2 || event != Event::object_end || section != "results") return true;
    take(case_from_json(parsed, names));
    return false;
  });
  check_format(json.at("format"));
  if (json.at("results") != Json::array()) throw std::runtime_error("its results are no list of objects");
  json.at("subject").get_to(results.subject);
  for (const Json& each : json.at("shards")) {
    const Shard& shard =
        results.shards.emplace_back(Shard{each.at("preset"), each.at("subject"), each.at("work"), each.at("number"),
                                          each.at("count"), each.value("evidence", false), each.value("build", "")});
    if (shard.number - 1 >= shard.count || shard.count > shards_limit)
      throw std::runtime_error("a shard's number is out of range");
  }
  results.promises = json.value("promises", results.promises);
  for (const auto& rule : json.at("rules").items()) results.rules.push_back(rule.key());
  return results;
}

}  // namespace swapgate::reports
