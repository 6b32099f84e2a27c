// The variables, such as ASAN_OPTIONS, that the sanitizers of a subject read.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "system/files.hpp"

namespace swapgate::harness {

// The value of one variable, in two parts. Each option is NAME=VALUE.
struct SortedOptions {
  std::vector<std::string> kept;
  std::vector<std::string> dropped;  // These might hide a report, or are not known.
};
SortedOptions sort_sanitizer_options(std::string_view options);

// Takes what might hide a report out of this process's variables, and so out of those of all that it starts. It says
// on stderr what it took. Call it while there is only one thread.
void drop_options_that_hide_reports();

// The variables that make each sanitizer write its reports to `log`.PID.
std::vector<std::string> sanitizer_variables(const Path& log);
// Whether NAME=VALUE sets one of them.
bool is_sanitizer_variable(std::string_view variable);

}  // namespace swapgate::harness
