#include "gate/driver/applicability.hpp"

#include "gate/generator/optional_tools.hpp"

namespace swapgate::harness {
namespace {

// A dialect that does not compile with a larger state has shown that it cannot hold one.
bool holds_state_of(const Scenario& scenario, const Generator& generator) {
  try {
    return !generator.build(scenario.generation(1)).bytes.empty();
  } catch (const ToolError&) {
    return false;
  }
}

// Whether it goes wrong where no rehearsal can show it, and so that only another process could play on.
bool ends_a_live_process(const GenerationPlan& plan) {
  if (!plan.fault || plan.fault->when == "trial") return false;
  const FaultKind::Effect effect = row_named(fault_kinds(), plan.fault->kind).effect;
  if (effect == FaultKind::Effect::none) return false;
  if (row_named(places(), plan.fault->place).time == Place::Time::in_frame) return true;
  const bool passes_its_rehearsal = plan.fault->when == "live" || plan.fault->once;
  return effect != FaultKind::Effect::rejection && passes_its_rehearsal;
}

bool can_be_had(const GenerationPlan& plan, const Subject& subject, const Target& target) {
  const auto has_row = [&](const auto& row) {
    return row.only_on.empty() ? target.has(row.name) : row.only_on == subject.target;
  };
  const auto has_trait = [&](const std::string& trait) { return has_row(row_named(traits(), trait)); };
  return target.can_make(plan) && (!plan.fault || has_row(row_named(fault_kinds(), plan.fault->kind))) &&
         std::ranges::all_of(plan.traits, has_trait);
}

Words tools_for(const Scenario& scenario, const Target& target) {
  Words tools;
  for (const GenerationPlan& plan : scenario.generations) tools += target.tools_for(plan);
  if (scenario.needed_verbs().contains("build")) tools += {"cmake", "ninja", "flock"};
  return tools;
}

}  // namespace

const char* objection_of_design(const Scenario& scenario, const Subject& subject, const Generator& generator) {
  const auto any_action = [&](auto test) { return std::ranges::any_of(scenario.actions, test); };
  const auto any_plan = [&](auto test) { return std::ranges::any_of(scenario.generations, test); };
  const auto reuses_a_path = [](const Action& action) {
    return action.hands_over_a_file() && ((!action.by.empty() && !action.needs_windows()) || action.same_time);
  };
  const auto is_about_unloading = [](const GenerationPlan& plan) {
    return plan.fitness() == Trait::Fitness::hazardous || (plan.fault && plan.fault->place == "destructor");
  };
  const bool is_source = subject.delivery == Delivery::source;
  if (!scenario.is_for(subject.target)) return "the scenario is for another target";
  if (any_plan([&](const GenerationPlan& plan) { return !can_be_had(plan, subject, generator.target()); }))
    return "the subject's target has no such fault or trait";
  if (subject.delivery == Delivery::path && any_action(reuses_a_path))
    return "the subject gets a new path for each generation";
  if (is_source && any_action([](const Action& action) { return !action.truncate.empty() || action.by == "deleting"; }))
    return "the subject is given no library that could be cut short";
  if (subject.design == Design::patcher && any_plan(is_about_unloading)) return "a patcher unloads nothing";
  if (subject.design == Design::one_process && any_plan(ends_a_live_process))
    return "one process does not recover from a fault in its live code";
  if (subject.design == Design::one_process && scenario.settings.contains("resident_image_cap"))
    return "a restart in one process frees no resident image";
  const bool needs_symbols = any_action([](const Action& action) { return action.verb == Verb::debug; }) ||
                             any_plan([](const GenerationPlan& plan) { return plan.has("stale-symbols"); });
  if ((needs_symbols && !subject.build.empty()) ||
      any_plan([&](const GenerationPlan& plan) { return !generator.can_build(plan); }))
    return "the subject links its modules itself";
  return nullptr;
}

std::optional<reports::CaseResult> skip_for(const Scenario& scenario, const Subject& subject,
                                            const std::set<std::string>& verbs, const Generator& generator) {
  reports::CaseResult skip{.id = scenario.id, .verdict = reports::Verdict::skip};
  if (const char* objection = objection_of_design(scenario, subject, generator)) {
    skip.reason = objection;
    return skip;
  }
  const auto lack = [&](const std::string& need, const std::string& reason) {
    skip.needs.insert(need);
    if (skip.reason.empty()) skip.reason = reason;
  };
  for (const std::string& feature : scenario.needed_features()) {
    const bool is_implied =
        feature == "large-state" && subject.implies_large_state && holds_state_of(scenario, generator);
    if (!subject.supports.contains(feature) && !is_implied)
      lack(concat("supports '", feature, "'"), concat("the subject does not support '", feature, "'"));
  }
  for (const std::string& verb : scenario.needed_verbs()) {
    if (!verbs.contains(verb)) lack(concat("the verb '", verb, "'"), concat("the subject has no '", verb, "' verb"));
  }
  if (!skip.needs.empty()) return skip;
  const Words missing = missing_among(tools_for(scenario, generator.target()), generator.toolchain());
  return missing.empty() ? std::nullopt : std::optional(skip_for_want_of(missing, scenario.id));
}

}  // namespace swapgate::harness
