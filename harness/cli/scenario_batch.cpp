#include "cli/scenario_batch.hpp"

#include <fmt/ranges.h>

#include <array>

#include "cli/edition.hpp"
#include "cli/rule_book.hpp"
#include "cli/selection.hpp"
#include "system/text.hpp"
#include "targets/linux/sanitizer_options.hpp"

namespace swapgate::harness {
namespace {

void show_unobservable(const std::map<Rule, std::string>& rules) {
  std::map<std::string, std::vector<std::string_view>> by_reason;
  for (const auto& [rule, reason] : rules) by_reason[reason].push_back(name_of(rule));
  for (const auto& [reason, names] : by_reason)
    fmt::print("Not observable on this target: {}, since {}.\n", fmt::join(names, ", "), reason);
  std::fflush(stdout);
}

bool names_a_sanitizer(const std::string& preset) {
  constexpr std::array<std::string_view, 5> names{"asan", "lsan", "msan", "tsan", "ubsan"};
  const std::vector<std::string> words = split(lower_case(preset), "-_+.,/ ");
  return std::ranges::find_first_of(words, names) != words.end();
}

}  // namespace

ScenarioBatch::ScenarioBatch(const BatchArguments& arguments)
    : output_(arguments.output.out),
      kind_(arguments.engine.is_given() ? make_engine_kind(arguments.engine)
                                        : make_adapter_kind(arguments.subject, arguments.cache)),
      baseline_(arguments.baseline.file, arguments.baseline.updates, every_rule()),
      context_{.kind = *kind_,
               .output = output_,
               .baseline = baseline_,
               .keeps_passes = arguments.keep,
               .make_observer = arguments.trace ? edition().make_trace_observer : MakeObserver()},
      jobs_(arguments.jobs != 0 ? static_cast<unsigned>(arguments.jobs) : usable_cores() * kind_->scenarios_per_core()),
      terminal_(stdout, {}, 0),
      results_{
          .subject = kind_->subject().name, .rules = names_in(rule_texts()), .promises = kind_->subject().promises} {
  if (arguments.engine.is_given())
    std::erase_if(results_.rules, [&](const std::string& rule) { return !results_.promises.contains(rule); });
  if (arguments.trace && kind_->subject().target != default_target)
    throw ToolError("--trace cannot watch a subject with the target '{}'", kind_->subject().target);
  own_descendants();
  drop_options_that_hide_reports();
  const std::string build = kind_->prepare(output_);
  results_.shards = {
      {.preset = arguments.output.preset, .subject = kind_->subject().name, .work = "replay", .build = build}};
}

reports::Shard ScenarioBatch::take_part(std::string_view shard, std::string_view command, const std::string& work) {
  reports::Shard& part = results_.shards.front();
  const reports::Shard parsed = parse_shard(shard);
  // Shards that would judge one result differently are no parts of one whole.
  const std::string judging = concat(work, context_.make_observer ? " traced " : " ", baseline_.digest());
  part.work = concat(command, " ", digest_of(judging).substr(0, 12));
  part.number = parsed.number;
  part.count = parsed.count;
  return part;
}

std::optional<reports::CaseResult> ScenarioBatch::open() {
  const std::optional<Scenario> opening = kind_->opening_scenario();
  if (!opening) return std::nullopt;
  reports::CaseResult result = run_case(*opening, opening->id, context_, {}).result;
  kind_->start_afresh();
  return result.verdict != reports::Verdict::pass ? std::optional(result) : std::nullopt;
}

// For what each shard may have, since a merge takes a result only once.
std::string ScenarioBatch::in_this_shard(const std::string& id) const {
  const std::uint64_t shard = results_.shards.front().number;
  return shard > 1 ? concat(id, "-in-shard-", shard) : id;
}

void ScenarioBatch::add_gap(const std::string& name, const std::string& reason) {
  results_.cases.push_back({.id = in_this_shard("unchecked/" + name),
                            .verdict = reports::Verdict::skip,
                            .reason = reason,
                            .is_required = true});
}

// A cell of a matrix that has lost its compiler flag would pass everything.
void ScenarioBatch::require_named_sanitizer() {
  const std::string& preset = results_.shards.front().preset;
  const auto has_sanitizer = [](const reports::CaseResult& each) { return each.checked.contains("sanitizer"); };
  if (!names_a_sanitizer(preset) || !results_.has_evidence() || std::ranges::any_of(results_.cases, has_sanitizer))
    return;
  add_gap("sanitizer", concat("the preset '", preset,
                              "' names a sanitizer, but the module has none; build it with "
                              "-fsanitize=, or give the preset another name"));
}

bool ScenarioBatch::open_or_give_up() {
  const std::optional<reports::CaseResult> obstacle = open();
  if (!obstacle) return true;
  reports::CaseResult result = *obstacle;
  result.id = in_this_shard(result.id);
  if (!DeferredInterrupt::has_come()) add(result);
  if (result.findings.empty()) return false;
  add_gap("other-scenarios", "no other scenario can tell anything until a plain reload works");
  return false;
}

void ScenarioBatch::begin(std::size_t total, bool lists_passes) {
  reports::Terminal::Style style = reports::Terminal::Style::of(stdout);
  style.lists_passes = lists_passes;
  terminal_ = {stdout, style, total};
  show_unobservable(kind_->unobservable_rules());
}

void ScenarioBatch::name_ignored_expectations(std::span<const Scenario> scenarios) const {
  const auto is_ignored = [&](const Action& action) {
    return action.expect.binding(kind_->subject().supports) != action.expect;
  };
  for (const Scenario& scenario : scenarios) {
    if (std::ranges::none_of(scenario.actions, is_ignored)) continue;
    fmt::print(
        "Not checked: some of what {} expects of its steps. That binds only a subject that lists 'verdicts' and "
        "'causes' under 'supports'; the rules are checked all the same.\n",
        scenario.id);
  }
  std::fflush(stdout);
}

void ScenarioBatch::add(reports::CaseResult result) {
  terminal_.show(result);
  results_.cases.push_back(std::move(result));
}

reports::ExitCode ScenarioBatch::conclude() {
  kind_->finish();
  if (DeferredInterrupt::has_come()) add_gap("the-rest", "the run was interrupted");
  require_named_sanitizer();
  baseline_.settle(results_, results_.shards.front().work.starts_with("run "));
  std::ranges::sort(results_.cases, {}, &reports::CaseResult::id);
  if (!results_.cases.empty()) terminal_.conclude(results_);
  output_.write(reports::Report(results_), rule_meanings());
  const reports::ExitCode code = reports::exit_code(results_);
  if (code == reports::ExitCode::unchecked && !results_.has_evidence()) {
    const bool was_any_judged =
        std::ranges::any_of(results_.cases, [](const auto& each) { return !each.checked.empty(); });
    const char* why = was_any_judged ? "no promised rule was seen to hold or to break"
                                     : "every scenario was skipped, for the reasons above";
    std::fflush(stdout);
    fmt::print(stderr, "swapgate: nothing was checked: {}\n", results_.cases.empty() ? "no scenario is selected" : why);
  }
  return code;
}

}  // namespace swapgate::harness
