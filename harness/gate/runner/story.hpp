#pragma once

#include "gate/runner/case.hpp"

namespace swapgate::harness {

// Adds to a result what a report shows of a failure: what was changed, the steps, and the subject's log.
void tell_story(const Scenario& scenario, CaseOutcome& outcome, const Path& folder);

}  // namespace swapgate::harness
