// An unmodified engine as a subject. One engine goes on through the scenarios that leave it as it was.
#include <fmt/ranges.h>

#include "gate/evidence/play.hpp"
#include "gate/explore/random_deliveries.hpp"
#include "gate/runner/sanitized_start.hpp"
#include "gate/runner/subject_build.hpp"
#include "gate/runner/subject_kind.hpp"
#include "targets/linux/disks.hpp"
#include "targets/linux/processes.hpp"
#include "targets/linux/sanitizer_reports.hpp"

namespace swapgate::harness {
namespace {

Subject subject_for(const EngineOptions& options) {
  Subject subject{.name = quote(options.command), .command = options.command, .design = Design::unmodified};
  for (const Rule rule : {Rule::survives, Rule::fresh_code, Rule::recovers, Rule::image_released, Rule::no_residue,
                          Rule::retire_order, Rule::generation_immutable, Rule::sanitizer})
    subject.promises.emplace(name_of(rule));
  return subject;
}

// The later one begins with the generation that the earlier one ended with.
void append_to(Scenario& history, const Scenario& later) {
  const auto last_delivery =
      std::ranges::find_if(history.actions.rbegin(), history.actions.rend(), &Action::hands_over_a_file);
  std::map<std::string, std::string> names{{std::string(first_generation), last_delivery->argument}};
  for (GenerationPlan plan : later.generations | std::views::drop(1)) {
    plan.number = static_cast<int>(history.generations.size()) + 1;
    plan.name = names[plan.name] = concat("g", plan.number, "-", plan.name);
    history.generations.push_back(plan);
  }
  for (Action action : later.actions) {
    if (action.hands_over_a_file()) action.argument = names.at(action.argument);
    action.expect = {};
    history.actions.push_back(action);
  }
}

// A pinned image stays, and a process that has come back from a crash may not be as it was.
bool has_left_it_as_it_was(const Evidence& evidence) {
  const Play play(evidence.plays.front());
  const auto is_pinned = [](const GenerationPlan& plan) { return plan.has("nodelete"); };
  const auto is_live = [&](const Seen<event::Fault>& fault) { return play.is_live(fault); };
  return !play.requests().empty() && play.requests().back().must_run && play.requests().back().succeeded() &&
         play.all<Lost>().empty() && play.all<Unseen>().empty() && evidence.sanitizer_reports.empty() &&
         std::ranges::none_of(evidence.scenario.generations, is_pinned) &&
         std::ranges::none_of(play.events<event::Fault>(), is_live);
}

class EngineKind final : public SubjectKind {
 public:
  explicit EngineKind(const EngineOptions& options) : setup_(options), subject_(subject_for(options)) {}

  [[nodiscard]] const Subject& subject() const override { return subject_; }

  std::string prepare(const OutputFolder&) override {
    is_sanitized_ = prepare_for_sanitizers(subject_.command, has_sanitizer(setup_.original()));
    Subject files = subject_;
    for (std::string& word : files.command) word = fs::absolute(word.empty() ? "." : word);
    return digest_of_build(files, {fs::absolute(setup_.original())});
  }

  // It learns the engine's pace, and where the engine enters the library.
  [[nodiscard]] std::optional<Scenario> opening_scenario() const override {
    Scenario scenario{.id = "engine/first-reloads",
                      .about = "Two good builds in a row come to run",
                      .generations = {{.name = std::string(first_generation), .number = 1},
                                      {.name = "next", .number = 2, .behaviour = 2},
                                      {.name = "third", .number = 3, .behaviour = 3}}};
    for (const char* name : {"next", "third"}) scenario.actions.push_back({.verb = Verb::reload, .argument = name});
    return scenario;
  }

  void finish() override {
    start_afresh();
    setup_.finish();
  }

  [[nodiscard]] std::optional<reports::CaseResult> skip_for(const Scenario& scenario) const override {
    reports::CaseResult skip{.id = scenario.id, .verdict = reports::Verdict::skip};
    if (!scenario.is_for(default_target)) {
      skip.reason = "the scenario is for another target";
      return skip;
    }
    if (!can_be_done_to_a_binary(scenario)) {
      skip.reason = "it needs the module's source or the reloader's answers";
      skip.needs = {"an adapter, which also shows state, migrations and builds (swapgate subject init),"};
      return skip;
    }
    for (const GenerationPlan& plan : scenario.generations) {
      if (plan.is_plain() || has_room_for(alteration_for(plan, setup_.library()))) continue;
      skip.reason = "this library cannot be changed in that way";
      return skip;
    }
    return std::nullopt;
  }

  [[nodiscard]] Scenario random_scenario(std::uint64_t seed) const override {
    std::vector<Alteration> alterations = Alteration::all_known();
    std::erase_if(alterations, [&](const Alteration& each) { return !has_room_for(each); });
    return random_deliveries(seed, alterations);
  }

  Evidence drive(const Scenario& scenario, const DriveOptions& options) override {
    // A hang takes too long to be tried twice, and a random history is its own whole story.
    const bool hangs = std::ranges::any_of(scenario.generations, &GenerationPlan::hangs);
    if (!is_reusable_ || options.make_observer || hangs || scenario.id.starts_with("explore/")) start_afresh();
    is_reusable_ = false;
    is_history_ = engine_.has_value();
    if (!engine_) {
      observer_ = options.make_observer ? options.make_observer() : nullptr;
      sanitizers_ = SanitizerLog(setup_.own_folder());
      engine_.emplace(setup_, Engine::Watching{.observer = observer_.get(), .sanitizers = &sanitizers_});
    }
    engine_->streams().clear_log();

    Evidence evidence = drive_engine(scenario, subject_, setup_, *engine_, options.repetition);
    write_bytes(options.folder / "subject.log", engine_->streams().log());
    add_sanitizer_reports(evidence, options.folder);
    evidence.is_traced = observer_ != nullptr;
    if (observer_) evidence.traced = observer_->findings();
    if (is_history_) {
      append_to(history_, evidence.scenario);
    } else {
      history_ = evidence.scenario;
    }
    is_reusable_ = !scenario.is_repetitive() && has_left_it_as_it_was(evidence);
    return evidence;
  }

  void rule_out_machine(const Scenario&, const Path&) const override {
    require_room(setup_.module_path().parent_path(), "the module");
    require_room(fs::temp_directory_path(), "TMPDIR");
  }

  void write_generations(const Path& folder, const std::vector<GenerationPlan>& plans) const override {
    must(os::make_folders(folder));
    const GenerationStamp stamp = first_stamp_of_a_run();
    for (const GenerationPlan& plan : plans) {
      const auto bytes =
          plan.is_plain() ? std::nullopt : setup_.library().generation(stamp, alteration_for(plan, setup_.library()));
      if (bytes) write_bytes(folder / (plan.name + ".so"), *bytes);
    }
  }

  [[nodiscard]] std::string describe_tools() const override {
    return concat("module: ", setup_.options().module, " ", digest_of(setup_.library().bytes()), "\n");
  }

  [[nodiscard]] Words replay_arguments() const override { return setup_.options().arguments(); }
  [[nodiscard]] unsigned most_at_once() const override { return setup_.options().has_private_path() ? 0 : 1; }
  // An engine mostly waits for its next frame, but it may be large, so a machine with many cores gets no more of them.
  [[nodiscard]] unsigned scenarios_per_core() const override { return usable_cores() < 4 ? 2 : 1; }
  [[nodiscard]] bool outlives_a_scenario() const override { return true; }

  [[nodiscard]] std::optional<Scenario> history() const override {
    return is_history_ ? std::optional(history_) : std::nullopt;
  }

  void start_afresh() override {
    if (engine_) engine_->ask_to_end();
    engine_.reset();
  }

 private:
  // Crashes and leaks are left to the other rules. An engine is right to let a child crash on a damaged file, and
  // LeakSanitizer is often wrong in a forked child, which is the only process that ends during a scenario.
  void add_sanitizer_reports(Evidence& evidence, const Path& folder) {
    evidence.is_sanitized = is_sanitized_;
    evidence.sanitizer_reports = sanitizers_.take_reports();
    if (evidence.sanitizer_reports.empty()) return;
    write_bytes(folder / "subject.log",
                fmt::format("{}\n{}", engine_->streams().log(), fmt::join(evidence.sanitizer_reports, "\n")));
    std::erase_if(evidence.sanitizer_reports, [](const std::string& report) {
      return is_about_a_deadly_signal(report) || contains(report, "LeakSanitizer");
    });
  }

  [[nodiscard]] bool has_room_for(const Alteration& alteration) const {
    return setup_.library().generation(0, alteration).has_value();
  }

  EngineSetup setup_;
  Subject subject_;
  std::unique_ptr<Observer> observer_;
  SanitizerLog sanitizers_{{}};
  bool is_sanitized_ = false;
  std::optional<Engine> engine_;
  bool is_reusable_ = false;
  Scenario history_;         // All that the engine has been through.
  bool is_history_ = false;  // That is more than the last scenario.
};

}  // namespace

std::unique_ptr<SubjectKind> make_engine_kind(const EngineOptions& options) {
  return std::make_unique<EngineKind>(options);
}

}  // namespace swapgate::harness
