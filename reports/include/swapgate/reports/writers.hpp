// Results as files. Whatever bytes a message holds, each format stays valid.
#pragma once

#include "swapgate/reports/results.hpp"

namespace swapgate::reports {

std::string to_json(const RunResults& results);
// Throws std::exception on anything that to_json did not write.
RunResults from_json(std::string_view text);
std::string to_junit(const RunResults& results);
// Findings as a compiler prints them, a few of each rule, and what could not be checked.
std::string to_diagnostics(const RunResults& results, bool colour);
// Subjects side by side, by fault family and by rule, as Markdown tables. Excuses count for nothing here.
std::string to_comparison(const std::vector<RunResults>& runs);
// Whether a file's text came from one of the writers above, and so may be replaced.
bool is_own_report(std::string_view text);

// Valid UTF-8 with no control characters but newline and tab.
std::string printable(std::string_view bytes);

}  // namespace swapgate::reports
