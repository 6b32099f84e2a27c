#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace swapgate::harness {

// The sanitizer reports in a log, among whatever else it holds. Each leak is one of its own.
std::vector<std::string> find_sanitizer_reports(std::string_view log);
// Whether a report is about a crash that would have happened without the sanitizer too.
bool is_about_a_deadly_signal(std::string_view report);

}  // namespace swapgate::harness
