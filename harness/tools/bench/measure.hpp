// The stall of a user's own module, on the host core or under any subject.
#pragma once

#include <string>

#include "subjects/engine/options.hpp"
#include "swapgate/reports/results.hpp"

namespace swapgate::harness {

struct MeasureRequest {
  std::string module;
  std::string host;      // Optional.
  std::string subject;   // Optional; then there is no host.
  EngineOptions engine;  // Optional; then there is none of those.
  std::string name;      // In the rows; by default the module's.
  std::string out = "swapgate-out";
  std::uint64_t swaps = 100;
};

reports::ExitCode measure(const MeasureRequest& request);

}  // namespace swapgate::harness
