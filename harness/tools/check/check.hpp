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
  std::string session;     // Optional.
  std::string tolerance;   // Optional.
  std::vector<std::string> ignored_lines;
  std::uint64_t frames = 0;  // 0: as many as the session has, or 120.
  std::uint64_t jobs = 0;    // 0: one for each core.
};

inline constexpr std::uint64_t check_frames_limit = 1'000'000;

// Under a DeferredInterrupt, it returns early with what it has found.
Review check(CheckRequest request);
// Compares the output of a command that ends by itself, without the lines that match one of those expressions.
Review check_engine(const EngineOptions& options, const std::vector<std::string>& ignored_lines);

}  // namespace swapgate::harness
