// Results as files. Whatever bytes a message holds, each format stays valid.
#pragma once

#include <functional>

#include "swapgate/reports/results.hpp"

namespace swapgate::reports {

std::string to_json(const RunResults& results);
// Throws std::exception on anything that to_json did not write.
RunResults from_json(std::string_view text);
std::string to_junit(RunResults results);
// SARIF 2.1.0, of the findings that have a source line.
std::string to_sarif(const RunResults& results);
// For a pull request.
std::string to_markdown(const RunResults& results);
// As to_json, with long texts cut.
std::string to_report_data(RunResults results);
// Findings as a compiler prints them, a few of each rule, and what could not be checked.
std::string to_diagnostics(const RunResults& results, bool colour);
// Subjects side by side, by fault family and by rule, as Markdown tables. Excuses count for nothing here.
std::string to_comparison(const std::vector<RunResults>& runs);
// Fills each @NAME@ that is all of an element's content: `data` with the JSON, and any other with that file.
std::string to_page(std::string_view page, std::string_view json,
                    const std::function<std::string(const std::string&)>& file_named);
// Whether a file's text came from one of the writers above, and so may be replaced.
bool is_own_report(std::string_view text);

// Valid UTF-8 with no control characters but newline and tab.
std::string printable(std::string_view bytes);
// The same, without the middle of what is longer than the limit.
std::string clipped(std::string_view bytes, std::size_t limit = 20'000);
// With the margin before each line but the first.
std::string continued(std::string_view text, std::string_view margin);

}  // namespace swapgate::reports
