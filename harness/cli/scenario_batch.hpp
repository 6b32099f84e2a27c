#pragma once

#include "cli/options.hpp"
#include "gate/runner/case.hpp"
#include "swapgate/reports/terminal.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {

// What `run`, `explore` and `replay` set up, and how they end.
class ScenarioBatch {
 public:
  explicit ScenarioBatch(const BatchArguments& arguments);

  [[nodiscard]] const CaseContext& context() const { return context_; }
  [[nodiscard]] unsigned jobs() const { return jobs_; }

  // Says in the results that they are this part, "K/N", of that work.
  reports::Shard take_part(std::string_view shard, std::string_view command, const std::string& work);
  // Runs the subject's opening scenario, if it has one. Returns that result unless the others can follow it.
  std::optional<reports::CaseResult> open();
  // The same, but it makes that result and the missing rest the results of this batch. Returns whether to go on.
  bool open_or_give_up();
  void limit_repetition() { context_.repetition = Repetition::for_some_seconds; }
  // `total` is 0 if it is not known.
  void begin(std::size_t total, bool lists_passes);
  // For scenarios that a user wrote. The catalogue's expectations are meant for the host core alone.
  void name_ignored_expectations(std::span<const Scenario> scenarios) const;
  void add(reports::CaseResult result);
  reports::RunResults& results() { return results_; }
  // Prints the summary and writes the reports.
  reports::ExitCode conclude();

 private:
  [[nodiscard]] std::string in_this_shard(const std::string& id) const;
  void add_gap(const std::string& name, const std::string& reason);
  void require_named_sanitizer();

  OutputFolder output_;
  std::unique_ptr<SubjectKind> kind_;
  Baseline baseline_;
  CaseContext context_;
  unsigned jobs_;
  reports::Terminal terminal_;
  reports::RunResults results_;
};

}  // namespace swapgate::harness
