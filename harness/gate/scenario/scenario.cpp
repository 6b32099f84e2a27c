#include "gate/scenario/scenario.hpp"

#include "gate/scenario/plugin.hpp"

#include <utility>

namespace swapgate::harness {
namespace {

void add_needs(const GenerationPlan& plan, std::set<std::string>& needs) {
  for (const std::string& trait : plan.traits) needs.emplace(row_named(traits(), trait).needs);
  if (!plan.schema.migrations.empty()) needs.emplace("migrate");
  if (plan.schema.bulk_bytes > 0) needs.emplace("large-state");
  if (plan.fault) {
    needs.emplace(row_named(fault_kinds(), plan.fault->kind).needs);
    needs.emplace(row_named(places(), plan.fault->place).needs);
    if (plan.fault->when == "trial") needs.emplace("trials");
  }
  if (plan.hold_point && plan.hold_point->place != "compile")
    needs.emplace(row_named(places(), plan.hold_point->place).needs);
  if (plan.hold_point && plan.hold_point->when == "trial") needs.emplace("trials");
}

}  // namespace

const VerbForm& Action::form() const {
  return verb == Verb::of_plugin ? row_named(verb_forms(), plugin_verb) : form_of(verb);
}

Manner Action::manner() const {
  Manner manner{.truncate = truncate,
                .name = file,
                .has_same_time = same_time,
                .deletes = by == "deleting",
                .is_read_only = by == "protecting",
                .is_held = by == "holding"};
  if (!by.empty() && !needs_windows()) manner.way = by == "overwriting" ? Delivery::overwrite : Delivery::rename;
  return manner;
}

Expectation Expectation::binding(const std::set<std::string>& features) const {
  Expectation bound;
  if (step == "rehearse" && !features.contains("trials")) return bound;
  if (verdict == "host-failed" && !features.contains("recovery")) return bound;
  if (features.contains("verdicts")) bound = {.verdict = verdict, .runs = runs, .resumes_at = resumes_at};
  if (features.contains("causes")) {
    bound.step = step;
    bound.cause = cause;
    bound.reason = reason;
  }
  return bound;
}

Trait::Fitness GenerationPlan::fitness() const {
  using enum Trait::Fitness;
  for (const Trait::Fitness worst_first : {incompatible, unusable, hazardous}) {
    const auto has_it = [&](const std::string& trait) {
      return row_named(harness::traits(), trait).fitness == worst_first;
    };
    if (std::ranges::any_of(traits, has_it)) return worst_first;
  }
  return harmless;
}

bool GenerationPlan::is_unfit() const {
  return fitness() == Trait::Fitness::unusable || fitness() == Trait::Fitness::incompatible;
}

bool GenerationPlan::hangs() const {
  if (!fault) return build_fault == "hang";
  const auto effect = row_named(fault_kinds(), fault->kind).effect;
  return effect == FaultKind::Effect::hang || effect == FaultKind::Effect::wedge;
}

bool GenerationPlan::needs_cpp() const {
  const auto is_cpp = [](const std::string& trait) { return row_named(harness::traits(), trait).needs_cpp; };
  return (fault && row_named(fault_kinds(), fault->kind).needs_cpp) || schema.pointer == "vtable" ||
         std::ranges::any_of(traits, is_cpp);
}

bool Scenario::is_repetitive() const {
  const auto handovers = static_cast<std::size_t>(std::ranges::count_if(actions, &Action::hands_over_a_file));
  return handovers >= 18 && handovers >= 5 * generations.size();
}

const GenerationPlan& Scenario::generation(std::string_view name) const {
  const auto found = std::ranges::find(generations, name, &GenerationPlan::name);
  if (found == generations.end()) throw ToolError("{} has no generation '{}'", id, name);
  return *found;
}

const GenerationPlan& Scenario::generation(int number) const {
  if (number < 1 || std::cmp_greater(number, generations.size()))
    throw ToolError("{} has no generation {}", id, number);
  return generations[static_cast<std::size_t>(number) - 1];
}

std::set<std::string> Scenario::needed_verbs() const {
  std::set<std::string> verbs;
  for (const Action& action : actions) {
    if (action.form().is_optional) verbs.emplace(action.form().name);
    if (action.verb == Verb::edit) verbs.emplace("build");
    if (action.verb == Verb::resume) verbs.emplace("pause");
  }
  return verbs;
}

std::set<std::string> Scenario::needed_features() const {
  std::set<std::string> needs;
  if (!settings.empty()) needs.emplace("settings");
  for (const GenerationPlan& each : generations) {
    add_needs(each, needs);
  }
  for (const Action& action : actions) {
    if (!action.wait) needs.emplace(action.verb == Verb::build ? "background-build" : "background");
    if (action.verb == Verb::kill && action.argument == "host") needs.emplace("recovery");
    if (action.verb == Verb::of_plugin) needs.emplace(plugin_with(action.plugin_verb).feature);
    if (action.is_watched()) needs.emplace("authoring");
    if (action.verb == Verb::damage || action.second) needs.emplace("manifest");
  }
  needs.erase("");
  return needs;
}

}  // namespace swapgate::harness
