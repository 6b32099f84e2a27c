// A sanitizer works if it starts, and then reports a bug.
#pragma once

#include <span>
#include <string_view>

#include "cli/doctor/needs.hpp"

namespace swapgate::harness {

struct SanitizerTrial {
  std::string_view name;
  std::string_view flag;  // After -fsanitize=.
  Software runtime_of_gcc;
  std::string_view bug;  // A C program.
  std::string_view report;
};

std::span<const SanitizerTrial> sanitizer_trials();
// With the C compiler, in that folder.
Trial try_sanitizer(const SanitizerTrial& trial, const Path& folder);

}  // namespace swapgate::harness
