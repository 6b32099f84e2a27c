// A subject that cannot run on this machine, for want of a tool. Its one result says so, and is no pass.
#include "gate/generator/optional_tools.hpp"
#include "gate/runner/subject_kind.hpp"

namespace swapgate::harness {
namespace {

class UnequippedKind final : public SubjectKind {
 public:
  UnequippedKind(Subject subject, Words missing) : subject_(std::move(subject)), missing_(std::move(missing)) {}

  [[nodiscard]] const Subject& subject() const override { return subject_; }
  std::string prepare(const OutputFolder&) override { return ""; }
  [[nodiscard]] std::optional<Scenario> opening_scenario() const override { return Scenario{.id = "subject/tools"}; }
  void finish() override {}

  [[nodiscard]] std::optional<reports::CaseResult> skip_for(const Scenario& scenario) const override {
    reports::CaseResult skip = skip_for_want_of(missing_, scenario.id);
    skip.is_required = true;
    skip.needs.clear();  // It stands for all scenarios, so it is not to be counted as one.
    return skip;
  }

  [[nodiscard]] Scenario random_scenario(std::uint64_t) const override { throw MissingTools(missing_); }
  Evidence drive(const Scenario&, const DriveOptions&) override { throw MissingTools(missing_); }
  void rule_out_machine(const Scenario&, const Path&) const override {}
  void write_generations(const Path&, const std::vector<GenerationPlan>&) const override {}
  [[nodiscard]] std::string describe_tools() const override { return ""; }
  [[nodiscard]] Words replay_arguments() const override { return {}; }

 private:
  Subject subject_;
  Words missing_;
};

}  // namespace

std::unique_ptr<SubjectKind> make_unequipped_kind(Subject subject, Words missing_tools) {
  return std::make_unique<UnequippedKind>(std::move(subject), std::move(missing_tools));
}

}  // namespace swapgate::harness
