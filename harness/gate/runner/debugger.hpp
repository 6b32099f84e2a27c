#pragma once

#include "gate/runner/case.hpp"

namespace swapgate::harness {

// Runs a failed scenario again, and hands the terminal to gdb at the last thing that the specimen witnessed before
// the first violation.
void debug_failure(const Scenario& scenario, const CaseOutcome& failure, const std::string& folder_id,
                   const CaseContext& context);

}  // namespace swapgate::harness
