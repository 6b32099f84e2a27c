// The two kinds of subject, as the runner sees them: an adapter with a dialect, and an unmodified engine.
#pragma once

#include "gate/driver/driver.hpp"
#include "gate/driver/engine_driver.hpp"
#include "results/output_folder.hpp"

namespace swapgate::harness {

// One subject, ready to be put through scenarios. Each worker process has its own copy.
class SubjectKind {
 public:
  SubjectKind() = default;
  SubjectKind(const SubjectKind&) = delete;
  SubjectKind& operator=(const SubjectKind&) = delete;
  virtual ~SubjectKind() = default;

  [[nodiscard]] virtual const Subject& subject() const = 0;
  // Before any scenario. Returns a digest of the subject's build, and throws if it cannot be judged at all.
  virtual std::string prepare(const OutputFolder& output) = 0;
  // The rules of which nothing can be seen on its target, each with the reason.
  [[nodiscard]] virtual std::map<Rule, std::string> unobservable_rules() const { return {}; }
  // A scenario that must be run first, in this process, and without which the others would all fail alike.
  [[nodiscard]] virtual std::optional<Scenario> opening_scenario() const { return std::nullopt; }
  // After the last scenario. It may throw.
  virtual void finish() = 0;

  // The result of a scenario that does not apply, or nothing if it does.
  [[nodiscard]] virtual std::optional<reports::CaseResult> skip_for(const Scenario& scenario) const = 0;
  [[nodiscard]] virtual Scenario random_scenario(std::uint64_t seed) const = 0;
  virtual Evidence drive(const Scenario& scenario, const DriveOptions& options) = 0;
  // After a failure. Throws if the machine may be behind it.
  virtual void rule_out_machine(const Scenario& scenario, const Path& folder) const = 0;

  // For a failure's folder.
  virtual void write_generations(const Path& folder, const std::vector<GenerationPlan>& plans) const = 0;
  [[nodiscard]] virtual std::string describe_tools() const = 0;
  [[nodiscard]] virtual Words replay_arguments() const = 0;

  // How many scenarios can be under way at once, or 0 for any number.
  [[nodiscard]] virtual unsigned most_at_once() const { return 0; }
  // How many it takes to keep one core busy.
  [[nodiscard]] virtual unsigned scenarios_per_core() const { return 1; }
  // Whether its processes go on from one scenario to the next.
  [[nodiscard]] virtual bool outlives_a_scenario() const { return false; }
  // If they had been through others before the last scenario: all of those and the last, as one.
  [[nodiscard]] virtual std::optional<Scenario> history() const { return std::nullopt; }
  // The next scenario gets new processes.
  virtual void start_afresh() {}
};

// With an empty cache folder, the default is used.
std::unique_ptr<SubjectKind> make_adapter_kind(const std::string& name_or_file, const Path& cache);
std::unique_ptr<SubjectKind> make_engine_kind(const EngineOptions& options);

}  // namespace swapgate::harness
