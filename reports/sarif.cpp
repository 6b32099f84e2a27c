#include <fmt/format.h>

#include <cctype>

#include "json_text.hpp"
#include "swapgate/reports/writers.hpp"

namespace swapgate::reports {
namespace {

using Json = nlohmann::ordered_json;

// GitHub shows only a location that is relative to the repository.
std::string uri_of(const std::string& file) {
  std::string uri = file.starts_with('/') ? "file://" : "";
  for (const unsigned char byte : std::vector<unsigned char>(file.begin(), file.end())) {
    const bool is_plain =
        std::isalnum(byte) != 0 || std::string_view("/-._~").find(static_cast<char>(byte)) != std::string_view::npos;
    uri += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

// In a SARIF message, square brackets make links and braces placeholders.
std::string message_of(const Finding& finding) {
  std::string text;
  for (const char byte : clipped(finding.message + (finding.cure.empty() ? "" : "\nfix: " + finding.cure))) {
    if (byte == '[' || byte == ']') text += '\\';
    if (byte == '{' || byte == '}') text += byte;
    text += byte;
  }
  return text;
}

}  // namespace

// SARIF 2.1.0, of the findings that have a source line.
void write_sarif(std::ostream& out, const RunResults& results, const ReadAsset&) {
  Json rules = Json::array();
  for (const std::string& rule : results.rules) rules.push_back({{"id", rule}});
  const Json invocation{{"executionSuccessful", exit_code(results) <= ExitCode::finding},
                        {"exitCode", static_cast<int>(exit_code(results))}};
  const Json run{{"tool", {{"driver", {{"name", "Swapgate"}, {"rules", rules}}}}},
                 {"invocations", Json::array({invocation})},
                 {"results", Json::array()}};
  const Json log{{"properties", {{"tool", "swapgate"}}},
                 {"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                 {"version", "2.1.0"},
                 {"runs", Json::array({run})}};
  JsonList found(out, log);
  for (const CaseResult& result : results.cases) {
    for (const Finding& finding : result.findings) {
      if (finding.source.file.empty() || finding.excuse != Excuse::none) continue;
      Json place{{"artifactLocation", {{"uri", uri_of(finding.source.file)}}}};
      if (finding.source.line != 0) place["region"] = {{"startLine", finding.source.line}};
      found.add({{"ruleId", finding.rule},
                 {"level", name_of(finding.severity)},
                 {"message", {{"text", message_of(finding)}}},
                 {"locations", Json::array({{{"physicalLocation", place}}})}});
    }
  }
  found.finish();
}

}  // namespace swapgate::reports
