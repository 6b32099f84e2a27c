// Which scenarios a subject can be put through.
#pragma once

#include "gate/generator/generator.hpp"
#include "swapgate/reports/results.hpp"

namespace swapgate::harness {

// Why the scenario means nothing for a subject of this design, or null.
const char* objection_of_design(const Scenario& scenario, const Subject& subject, const Generator& generator);

// The result of a scenario that does not apply to the subject, or needs a tool that is missing. Nothing if it can run.
// `verbs` are those of the subject's hello.
std::optional<reports::CaseResult> skip_for(const Scenario& scenario, const Subject& subject,
                                            const std::set<std::string>& verbs, const Generator& generator);

}  // namespace swapgate::harness
