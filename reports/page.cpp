#include <algorithm>

#include "results_json.hpp"
#include "swapgate/reports/writers.hpp"

namespace swapgate::reports {
namespace {

// So that the page opens at once.
constexpr std::size_t told_in_full_limit = 1000;
constexpr std::size_t told_bytes_limit = 3'000'000;
constexpr std::size_t causes_limit = 200;  // Their examples are told on top of the others.
constexpr std::size_t page_text_limit = 20'000;

bool has_something_to_tell(const CaseResult& result) { return !result.reason.empty() || !result.findings.empty(); }

// Of the texts that can be long, once they are cut.
std::size_t long_bytes_of(const CaseResult& result) {
  const auto size_of = [](const std::string& text) { return std::min(text.size(), page_text_limit); };
  std::size_t bytes = size_of(result.reason) + size_of(result.log);
  for (const Finding& finding : result.findings) bytes += size_of(finding.message);
  return bytes;
}

// By their indices. The worst verdicts have the first choice.
std::set<std::size_t> told_in_full(const Report& report) {
  struct Candidate {
    std::size_t index = 0;
    std::size_t bytes = 0;
  };
  std::map<Verdict, std::vector<Candidate>> candidates;
  std::size_t index = 0;
  report.cases.for_each([&](const CaseResult& result) {
    std::vector<Candidate>& alike = candidates[result.verdict];
    if (has_something_to_tell(result) && alike.size() < told_in_full_limit)
      alike.push_back({index, long_bytes_of(result)});
    ++index;
  });
  std::set<std::size_t> told;
  std::size_t bytes = 0;
  for (const Verdict verdict : {Verdict::error, Verdict::fail, Verdict::skip, Verdict::pass}) {
    for (const Candidate& each : candidates[verdict]) {
      if (told.size() == told_in_full_limit || bytes > told_bytes_limit) return told;
      told.insert(each.index);
      bytes += each.bytes;
    }
  }
  return told;
}

Json in_full(CaseResult result) {
  for (std::string* text : {&result.reason, &result.log}) *text = clipped(*text, page_text_limit);
  for (Finding& finding : result.findings) finding.message = clipped(finding.message, page_text_limit);
  Json json = case_to_json(result, {});
  for (const char* unshown : {"checked", "tallies", "seconds"}) json.erase(unshown);
  return json;
}

// What the grid and its filters need of a result, other than its id. Few differ in that, so the page has each once.
class Outlines {
 public:
  std::size_t number_of(const CaseResult& result) {
    Outline outline{.verdict = result.verdict,
                    .preset = result.preset,
                    .is_required = result.is_required,
                    .has_more = has_something_to_tell(result)};
    for (const Finding& finding : result.findings) outline.findings.emplace(finding.rule, finding.severity);
    const auto [known, is_new] = numbers_.try_emplace(std::move(outline), list.size());
    if (is_new) list.push_back(outline_to_json(known->first));
    return known->second;
  }

  Json list = Json::array();

 private:
  struct Outline {
    Verdict verdict = Verdict::error;
    std::string preset;
    bool is_required = false;
    bool has_more = false;
    std::set<std::pair<std::string, Severity>> findings;

    auto operator<=>(const Outline&) const = default;
  };

  static Json outline_to_json(const Outline& outline) {
    Json json{{"verdict", name_of(outline.verdict)},
              {"required", outline.is_required},
              {"brief", outline.has_more},
              {"findings", Json::array()}};
    for (const auto& [rule, severity] : outline.findings)
      json["findings"].push_back({{"rule", rule}, {"severity", name_of(severity)}});
    if (!outline.preset.empty()) json["preset"] = outline.preset;
    return json;
  }

  std::map<Outline, std::size_t> numbers_;
};

}  // namespace

// A result that is not told in full is a pair: its id, and the number of its outline.
void write_html(std::ostream& out, const Report& report, const Surroundings& surroundings) {
  std::set<std::size_t> told = told_in_full(report);
  Json head = json_without_causes(report);
  head["cause_count"] = report.causes.size();
  for (std::size_t rank = 0; rank < std::min(report.causes.size(), causes_limit); ++rank) {
    const RankedCause& cause = report.causes[rank];
    Json json = cause_to_json(cause);
    json["results"] = cause.results.size();
    json["example"]["index"] = cause.example.index;
    head["causes"].push_back(std::move(json));
    told.insert(cause.example.index);
  }
  Outlines outlines;
  std::string results;
  std::size_t index = 0;
  report.cases.for_each([&](const CaseResult& result) {
    if (index > 0) results += ',';
    results +=
        json_text(told.contains(index++) ? in_full(result) : Json::array({result.id, outlines.number_of(result)}));
  });
  head["outlines"] = std::move(outlines.list);
  std::string data = json_text(head);
  data.pop_back();  // The closing brace.
  out << to_page("report.html", data.append(R"(,"results":[)").append(results).append("]}"), surroundings.read_asset);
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
