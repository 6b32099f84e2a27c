#include "results_json.hpp"
#include "swapgate/reports/overview.hpp"
#include "swapgate/reports/writers.hpp"

namespace swapgate::reports {
namespace {

using Json = nlohmann::ordered_json;

// So that the page opens at once. The causes' examples come on top.
constexpr std::size_t told_in_full_limit = 1000;

bool has_something_to_tell(const CaseResult& result) { return !result.reason.empty() || !result.findings.empty(); }

std::set<const CaseResult*> told_in_full(const RunResults& results) {
  std::set<const CaseResult*> told;
  for (const Verdict verdict : {Verdict::error, Verdict::fail, Verdict::skip, Verdict::pass}) {
    for (const CaseResult& result : results.cases) {
      if (result.verdict == verdict && has_something_to_tell(result) && told.size() < told_in_full_limit)
        told.insert(&result);
    }
  }
  for (const RankedCause& cause : rank_causes(results)) told.insert(cause.example);
  return told;
}

// Long texts are cut.
Json in_full(CaseResult result) {
  for (std::string* text : {&result.reason, &result.log}) *text = clipped(*text);
  for (Finding& finding : result.findings) finding.message = clipped(finding.message);
  return case_to_json(result);
}

// What the grid and its filters need.
Json in_brief(const CaseResult& result) {
  Json json{{"id", result.id}, {"verdict", name_of(result.verdict)}, {"findings", Json::array()}};
  std::set<std::pair<std::string, Severity>> kinds;
  for (const Finding& finding : result.findings) kinds.emplace(finding.rule, finding.severity);
  for (const auto& [rule, severity] : kinds)
    json["findings"].push_back({{"rule", rule}, {"severity", name_of(severity)}});
  if (result.is_required) json["required"] = true;
  if (!result.preset.empty()) json["preset"] = result.preset;
  if (has_something_to_tell(result)) json["brief"] = true;
  return json;
}

}  // namespace

void write_html(std::ostream& out, const RunResults& results, const ReadAsset& read_asset) {
  Json head = json_without_cases(results);
  for (Json& cause : head["causes"]) cause["results"] = cause["results"].size();
  std::string data = json_text(head);
  const std::string ending = data.substr(data.rfind(']'));
  data.resize(data.size() - ending.size());
  const std::set<const CaseResult*> told = told_in_full(results);
  for (const CaseResult& result : results.cases) {
    if (&result != results.cases.data()) data += ',';
    data += json_text(told.contains(&result) ? in_full(result) : in_brief(result));
  }
  out << to_page("report.html", data += ending, read_asset);
}

// In one pass, so that no inserted text is searched for marks. In JSON a '<' can only be inside a string.
std::string to_page(const std::string& name, std::string_view json, const ReadAsset& read_asset) {
  const std::string whole = read_asset(name);
  std::string_view page = whole;
  std::string html;
  for (std::size_t start = 0; (start = page.find(">@")) != std::string_view::npos;) {
    const std::size_t end = page.find("@<", start + 2);
    const std::string part(page.substr(start + 2, end - start - 2));
    html += page.substr(0, start + 1);
    page.remove_prefix(end + 1);
    if (part != "data") {
      html += read_asset(part);
      continue;
    }
    for (const char byte : json) html += byte == '<' ? std::string_view("\\u003c") : std::string_view(&byte, 1);
  }
  return html.append(page);
}

}  // namespace swapgate::reports
