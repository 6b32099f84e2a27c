// One scenario, from its description to its verdict.
#pragma once

#include "driver/driver.hpp"
#include "oracle/oracle.hpp"
#include "runner/baseline.hpp"
#include "runner/output_folder.hpp"

namespace swapgate::harness {

struct CaseContext {
  const Subject& subject;
  const Generator& generator;
  const OutputFolder& output;
  const Baseline& baseline;
  Path replayed_file;  // Never removed or rewritten.
  bool keeps_passes = false;
  bool traces = false;
};

struct CaseOutcome {
  reports::CaseResult result;
  Evidence evidence;
  std::optional<Judgement::Position> first_violation;
};

// Works in the folder `folder_id` under the output, and keeps it unless the scenario passes. A failure of the tool
// becomes the verdict `error`.
CaseOutcome run_case(const Scenario& scenario, const std::string& folder_id, const CaseContext& context,
                     DriveOptions options);

}  // namespace swapgate::harness
