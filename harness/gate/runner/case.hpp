// One scenario, from its description to its verdict.
#pragma once

#include "gate/oracle/oracle.hpp"
#include "gate/runner/subject_kind.hpp"
#include "results/baseline.hpp"
#include "results/output_folder.hpp"

namespace swapgate::harness {

struct CaseContext {
  SubjectKind& kind;
  const OutputFolder& output;
  const Baseline& baseline;
  Path replayed_file;  // Never removed or rewritten.
  bool keeps_passes = false;
  Repetition repetition = Repetition::in_full;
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
