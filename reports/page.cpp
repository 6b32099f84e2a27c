#include "swapgate/reports/writers.hpp"

namespace swapgate::reports {

std::string to_report_data(RunResults results) {
  for (CaseResult& result : results.cases) {
    for (std::string* text : {&result.reason, &result.log}) *text = clipped(*text);
    for (Finding& finding : result.findings) finding.message = clipped(finding.message);
  }
  return to_json(results);
}

// In one pass, so that no inserted text is searched for marks. In JSON a '<' can only be inside a string.
std::string to_page(std::string_view page, std::string_view json,
                    const std::function<std::string(const std::string&)>& file_named) {
  std::string html;
  for (std::size_t start = 0; (start = page.find(">@")) != std::string_view::npos;) {
    const std::size_t end = page.find("@<", start + 2);
    const std::string name(page.substr(start + 2, end - start - 2));
    html += page.substr(0, start + 1);
    page.remove_prefix(end + 1);
    if (name != "data") html += file_named(name);
    for (const char byte : name == "data" ? json : "") byte == '<' ? html.append("\\u003c") : html.append(1, byte);
  }
  return html.append(page);
}

}  // namespace swapgate::reports
