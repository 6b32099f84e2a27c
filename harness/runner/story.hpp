#pragma once

#include "runner/case.hpp"

namespace swapgate::harness {

// Adds to a result what a report shows of a failure: its steps, the state around the violation, and the subject's log.
void tell_story(CaseOutcome& outcome, const Path& folder);

}  // namespace swapgate::harness
