#include "swapgate/reports/writers.hpp"

namespace swapgate::reports {

// Long texts are cut.
std::string write_html(const RunResults& given, const ReadAsset& read_asset) {
  RunResults results = given;
  for (CaseResult& result : results.cases) {
    for (std::string* text : {&result.reason, &result.log}) *text = clipped(*text);
    for (Finding& finding : result.findings) finding.message = clipped(finding.message);
  }
  return to_page("report.html", to_json(results), read_asset);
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
