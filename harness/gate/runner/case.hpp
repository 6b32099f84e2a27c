// One scenario, from its description to its verdict.
#pragma once

#include "gate/driver/driver.hpp"
#include "gate/oracle/oracle.hpp"
#include "results/baseline.hpp"
#include "results/output_folder.hpp"

namespace swapgate::harness {

struct CaseContext {
  const Subject& subject;
  const Generator& generator;
  const OutputFolder& output;
  const Baseline& baseline;
  std::set<std::string> verbs;  // Of the subject's hello.
  Path replayed_file;           // Never removed or rewritten.
  bool keeps_passes = false;
  MakeObserver make_observer;  // For --trace.
};

struct CaseOutcome {
  reports::CaseResult result;
  Evidence evidence;
  std::optional<Locus> first_violation;
};

// With the subject named, so that a replay cannot judge another by mistake.
Scenario as_failed_on(Scenario scenario, const Subject& subject);

// Works in the folder `folder_id` under the output, and keeps it unless the scenario passes. A failure of the tool
// becomes the verdict `error`.
CaseOutcome run_case(const Scenario& scenario, const std::string& folder_id, const CaseContext& context,
                     DriveOptions options);

}  // namespace swapgate::harness
