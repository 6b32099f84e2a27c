// A thread or a descriptor that is made on first use looks like a leak, until the same thing is asked for again.
#pragma once

#include "gate/evidence/play.hpp"

namespace swapgate::harness {

// The first attempt over which the host came to hold more threads or descriptors.
struct UsageStep {
  const Request* attempt = nullptr;
  std::size_t threads = 0;
  std::size_t descriptors = 0;
  bool is_ordinary = false;   // A good reload that changed only code, as any other would.
  bool was_repeated = false;  // A later attempt had the same outcome, for the same reason.
  bool grew_again = false;    // Over one of those.
};

std::optional<UsageStep> first_usage_step(const Scenario& scenario, const Play& play);

}  // namespace swapgate::harness
