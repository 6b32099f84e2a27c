// Plays a user's own modules, and compares runs that reload with runs that do not.
#pragma once

#include "results/review.hpp"
#include "subjects/engine/options.hpp"

namespace swapgate::harness {

struct CheckRequest {
  std::string old_module;
  std::string new_module;  // Empty: the same.
  std::string host;        // Empty: the stock host.
  std::string subject;     // Optional; then there is no host.
  std::uint64_t frames = 120;
};

Review check(CheckRequest request);
// Compares the output of a command that ends by itself, without the lines that match one of those expressions.
Review check_engine(const EngineOptions& options, const std::vector<std::string>& ignored_lines);

}  // namespace swapgate::harness
