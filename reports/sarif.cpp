// SARIF 2.1.0, as GitHub's code scanning takes it. That shows no result without a file of the repository, wants a
// description of each rule, and refuses a file with too many results.
#include <fmt/format.h>

#include <cctype>
#include <filesystem>
#include <iterator>
#include <tuple>

#include "json_text.hpp"
#include "source_place.hpp"
#include "swapgate/reports/formats.hpp"

namespace swapgate::reports {
namespace {

// GitHub shows no more, and takes at most 10 MB.
constexpr std::size_t alerts_limit = 5000;
constexpr std::size_t alert_text_limit = 1500;

std::string uri_of(std::string_view file) {
  std::string uri;
  for (const char letter : file) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool is_plain = std::isalnum(byte) != 0 || std::string_view("/-._~").find(letter) != std::string_view::npos;
    uri += is_plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

// In a SARIF message, square brackets make links and braces placeholders.
std::string as_sarif_message(std::string_view plain) {
  std::string text;
  for (const char byte : plain) {
    if (byte == '[' || byte == ']') text += '\\';
    if (byte == '{' || byte == '}') text += byte;
    text += byte;
  }
  return text;
}

// FNV-1a, which unlike std::hash is the same in each build.
std::string fingerprint_of(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return fmt::format("{:016x}:1", hash);
}

// Findings that agree in this are one alert, also under several presets. The most severe come first.
struct AlertKey {
  int mildness = 0;
  std::string rule;
  SourceLine place;  // The line is 0 if it is not known.
  std::string topic;

  auto operator<=>(const AlertKey&) const = default;
};

struct Alert {
  Severity severity = Severity::error;
  std::string text;
  std::size_t findings = 0;
};

// Gathers the most severe alerts.
class Alerts {
 public:
  Alerts(const RunResults& head, const Repository& repository) : head_(head), repository_(repository) {}

  void add(const CaseResult& result, const Finding& finding) {
    if (finding.excuse != Excuse::none) return;
    AlertKey key{.mildness = -static_cast<int>(finding.severity),
                 .rule = finding.rule,
                 .place = {.file = repository_.name_of(finding.source.file), .line = finding.source.line},
                 .topic = clipped(finding.name.empty() ? finding.message : finding.name, alert_text_limit)};
    const bool has_place = !key.place.file.empty() && !key.place.file.starts_with('/');
    if (!has_place) {
      if (finding.severity == Severity::note) return;
      key.place = {.file = file_of_subject(result)};
      key.topic = finding.cause.empty() ? finding.name : finding.cause;
    }
    Alert& alert = all[std::move(key)];
    if (++alert.findings == 1) {
      alert.severity = finding.severity;
      alert.text = clipped(text_of(result, finding, has_place), alert_text_limit);
    }
    if (all.size() <= alerts_limit) return;
    left_out += std::prev(all.end())->second.findings;
    all.erase(std::prev(all.end()));
  }

  std::map<AlertKey, Alert> all;
  std::size_t left_out = 0;  // Findings.

 private:
  // The module, the engine or the subject file. It stands for the place of a finding that has none in the repository.
  [[nodiscard]] std::string file_of_subject(const CaseResult& result) const {
    std::string subject = head_.shards.empty() ? head_.subject : head_.shards.front().subject;
    for (const Shard& shard : head_.shards) {
      if (result.preset == shard.subject + ", " + shard.preset) subject = shard.subject;
    }
    // An unmodified engine is named by its whole command.
    std::error_code absent;
    if (!std::filesystem::exists(subject, absent)) subject.resize(std::min(subject.size(), subject.find(' ')));
    const std::filesystem::path file = repository_.name_of(subject);
    const std::string name = (file.is_absolute() ? file.filename() : file.lexically_normal()).string();
    return name.empty() ? "swapgate" : name;
  }

  // GitHub takes the first sentence for the title.
  static std::string text_of(const CaseResult& result, const Finding& finding, bool has_place) {
    std::string text = finding.message.empty() ? finding.rule : finding.message;
    if (!result.replay.empty()) text = fmt::format("{}: {}", result.id, text);
    if (!result.replay.empty() && !finding.summary.empty()) text = fmt::format("{}\n{}", finding.summary, text);
    if (!has_place && !finding.source.file.empty()) text += "\nat " + place_of(finding.source);
    if (!finding.cure.empty()) text += "\nfix: " + finding.cure;
    if (!result.replay.empty()) text += "\nreplay: " + result.replay;
    return text;
  }

  const RunResults& head_;
  const Repository& repository_;
};

Json text_object(const std::string& text) { return {{"text", text}}; }

Json rule_to_sarif(const std::string& rule, const Surroundings& surroundings) {
  const auto meaning = surroundings.rule_meanings.find(rule);
  const std::string broken = fmt::format("The rule {} is broken", rule);
  const std::string holds =
      meaning == surroundings.rule_meanings.end() ? broken + "." : "This does not hold: " + meaning->second + ".";
  return {{"id", rule},
          {"name", rule},
          {"shortDescription", text_object(broken)},
          {"fullDescription", text_object(holds)},
          {"help", text_object(holds + " The alert says where, and `swapgate list` describes each rule.")}};
}

Json alert_to_sarif(const AlertKey& key, const Alert& alert) {
  const bool has_line = key.place.line != 0;
  const std::uint64_t line = has_line ? key.place.line : 1;
  const std::string others =
      has_line || alert.findings == 1 ? "" : fmt::format("\nIt stands for {} findings.", alert.findings);
  const Json place{{"artifactLocation", {{"uri", uri_of(key.place.file)}}},
                   {"region", {{"startLine", line}, {"startColumn", 1}, {"endLine", line}}}};
  Json json{{"ruleId", key.rule},
            {"level", name_of(alert.severity)},
            {"message", text_object(as_sarif_message(alert.text + others))},
            {"locations", Json::array({{{"physicalLocation", place}}})}};
  // GitHub's action makes one from the text of the line, and warns if the file has another. Alerts that only borrow
  // line 1 would then all be taken for one.
  if (!has_line) json["partialFingerprints"]["primaryLocationLineHash"] = fingerprint_of(key.rule + " " + key.topic);
  return json;
}

}  // namespace

void write_sarif(std::ostream& out, const Report& report, const Surroundings& surroundings) {
  Alerts alerts(report.head, surroundings.repository);
  report.cases.for_each([&](const CaseResult& result) {
    for (const Finding& finding : result.findings) alerts.add(result, finding);
  });
  std::set<std::string> names(report.head.rules.begin(), report.head.rules.end());
  for (const auto& [key, alert] : alerts.all) names.insert(key.rule);
  Json rules = Json::array();
  for (const std::string& rule : names) rules.push_back(rule_to_sarif(rule, surroundings));
  Json invocation{{"executionSuccessful", report.exit_code <= ExitCode::finding},
                  {"exitCode", static_cast<int>(report.exit_code)}};
  if (alerts.left_out > 0) {
    const std::string text = fmt::format("{} more findings are only in results.json.", alerts.left_out);
    invocation["toolExecutionNotifications"].push_back({{"level", "warning"}, {"message", text_object(text)}});
  }
  const Json run{{"tool", {{"driver", {{"name", "Swapgate"}, {"rules", rules}}}}},
                 {"invocations", Json::array({invocation})},
                 {"results", Json::array()}};
  const Json log{{"properties", {{"tool", "swapgate"}}},
                 {"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                 {"version", "2.1.0"},
                 {"runs", Json::array({run})}};
  JsonList found(out, log);
  for (const auto& [key, alert] : alerts.all) found.add(alert_to_sarif(key, alert));
  found.finish();
}

}  // namespace swapgate::reports
