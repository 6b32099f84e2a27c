// A subject that has an adapter and a dialect. Its generations are compiled from the specimen.
#include "gate/driver/applicability.hpp"
#include "gate/explore/random_scenario.hpp"
#include "gate/runner/handshake.hpp"
#include "gate/runner/machine.hpp"
#include "gate/runner/subject_kind.hpp"

namespace swapgate::harness {
namespace {

class AdapterKind final : public SubjectKind {
 public:
  AdapterKind(const Installation& installation, Subject subject, const Path& cache)
      : subject_(std::move(subject)),
        target_(make_target({.installation = installation, .subject = subject_, .cache = cache})),
        generator_(installation, subject_, *target_, cache) {
    const Path own_cache = cache / "subjects" / digest_of(subject_.file.native());
    for (Words* command : {&subject_.prepare, &subject_.command}) {
      for (std::string& word : *command) word = replace_all(word, "{cache}", own_cache.native());
    }
  }

  [[nodiscard]] const Subject& subject() const override { return subject_; }

  std::string prepare(const OutputFolder& output) override {
    if (!subject_.program.empty()) {
      const Path program = target_->compile_adapter(subject_.program);
      for (std::string& word : subject_.command) word = replace_all(word, "{program}", program.native());
    }
    target_->open();
    const Handshake handshake = shake_hands(subject_, generator_, output);
    verbs_ = handshake.verbs;
    // Nearly every scenario starts with it, and the workers inherit what is now known of its headers.
    [[maybe_unused]] const Artifact first = generator_.build({.name = std::string(first_generation), .number = 1});
    return handshake.build;
  }

  [[nodiscard]] std::map<Rule, std::string> unobservable_rules() const override {
    return target_->unobservable_rules();
  }

  void finish() override { generator_.trim_cache(); }

  [[nodiscard]] std::optional<reports::CaseResult> skip_for(const Scenario& scenario) const override {
    return harness::skip_for(scenario, subject_, verbs_, generator_);
  }

  [[nodiscard]] Scenario random_scenario(std::uint64_t seed) const override {
    const auto suits = [&](const Scenario& part) { return objection_of_design(part, subject_, generator_) == nullptr; };
    return harness::random_scenario(seed, {.verbs = verbs_, .features = subject_.supports, .suits = suits});
  }

  Evidence drive(const Scenario& scenario, const DriveOptions& options) override {
    return harness::drive(scenario, subject_, generator_, options);
  }

  void rule_out_machine(const Scenario& scenario, const Path& folder) const override {
    harness::rule_out_machine(scenario, folder, generator_);
  }

  void write_generations(const Path& folder, const std::vector<GenerationPlan>& plans) const override {
    generator_.write_sources(folder, plans);
  }

  [[nodiscard]] std::string describe_tools() const override {
    const Toolchain& toolchain = generator_.toolchain();
    return fmt::format("compiler: {}\nsanitizer flags: {}\n", toolchain.version, quote(toolchain.sanitizer_flags));
  }

  [[nodiscard]] Words replay_arguments() const override {
    return subject_.is_built_in ? Words() : Words{"--subject", subject_.name};
  }

  // Each also waits for the disk, for a thread to wake and for processes to end.
  [[nodiscard]] unsigned scenarios_per_core() const override { return 2; }

 private:
  Subject subject_;
  std::unique_ptr<Target> target_;
  Generator generator_;
  std::set<std::string> verbs_;  // Of its hello.
};

}  // namespace

std::unique_ptr<SubjectKind> make_adapter_kind(const std::string& name_or_file, const Path& cache) {
  const Installation installation = Installation::of_this_program();
  const Subject subject = find_subject(installation, name_or_file);
  return std::make_unique<AdapterKind>(installation, subject, fs::absolute(cache.empty() ? default_cache() : cache));
}

}  // namespace swapgate::harness
