#include "scenario/scenario.hpp"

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
  if (plan.gate && plan.gate->place != "compile") needs.emplace(row_named(places(), plan.gate->place).needs);
  if (plan.gate && plan.gate->when == "trial") needs.emplace("trials");
}

}  // namespace

std::span<const VerbForm> verb_forms() {
  using enum VerbForm::Argument;
  constexpr bool editing = true;
  static const std::vector<std::string> handover{"expect", "at",       "cause", "runs", "resumes_at", "wait",
                                                 "frames", "truncate", "by",    "file", "same_time"};
  static const std::vector<std::string> deliveries{"renaming", "overwriting"};
  static const std::vector<std::string> answer{"expect", "cause"};
  static const std::vector<std::string> answer_by{"expect", "cause", "by"};
  static const std::vector<VerbForm> forms{
      {"load", generation, handover, {}, deliveries},
      {"reload", generation, handover, {}, deliveries},
      {"restart", generation, handover, {}, deliveries},
      {"build",
       generation,
       {"expect", "at", "cause", "runs", "wait", "frames", "by"},
       {},
       {"saving", "renaming", "new-folder"}},
      {"edit", generation},
      {"deliver", generation, {"truncate", "by", "file", "same_time", "frames"}, {}, deliveries},
      {"damage", generation, {"by"}, {}, {"deleting", "replacing", "manifest"}},
      {"await", none, {"runs", "resumes_at", "frames"}},
      {"step", number, {"expect", "at", "cause", "runs", "resumes_at"}},
      {"pause", none},
      {"resume", none},
      {"cancel", none},
      {"collect", none},
      {"stop", none, {"wait"}},
      {"reach", gate},
      {"open", gate},
      {"kill", choice, {"runs", "resumes_at", "frames"}, {"host", "subject", "holder"}},
      {"lease", choice, {}, {"plain", "forking"}},
      {"notice",
       choice,
       {"cause", "reason"},
       {"leak", "resident", "misuse", "waiting", "crash", "halted", "recovered"}},
      {"tune", values, answer_by, {}, {"stale"}, editing},
      {"undo", none, answer, {}, {}, editing},
      {"redo", none, answer, {}, {}, editing},
      {"apply", none, answer, {}, {}, editing},
      {"save", none, answer, {}, {}, editing},
      {"revert", none, {}, {}, {}, editing},
      {"tamper", none, {}, {}, {}, editing},
      {"paint",
       choice,
       answer_by,
       {"red", "green", "blue", "empty", "text", "truncated", "damaged", "too-wide", "missing"},
       {"saving"},
       editing},
      {"switch",
       choice,
       answer_by,
       {"same", "other", "missing", "misspelled", "untuned"},
       {"saving", "discarding"},
       editing},
      {"touch", none, {}, {}, {}, editing},
      {"read", none, {}, {}, {}, editing},
      {"watch", none, {}, {}, {}, editing},
  };
  return forms;
}

const VerbForm& form_of(Verb verb) { return verb_forms()[static_cast<std::size_t>(verb)]; }

Trait::Fitness GenerationPlan::fitness() const {
  auto worst = Trait::Fitness::harmless;
  for (const std::string& trait : traits) worst = std::max(worst, row_named(harness::traits(), trait).fitness);
  return worst;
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
    using enum Verb;
    for (const Verb optional : {restart, build, pause, resume, cancel, collect, lease}) {
      if (action.verb == optional) verbs.emplace(form_of(optional).name);
    }
    if (action.verb == edit) verbs.emplace("build");
    if (action.verb == resume) verbs.emplace("pause");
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
    if (form_of(action.verb).is_editing || action.is_watched()) needs.emplace("authoring");
    if (action.verb == Verb::damage || action.second) needs.emplace("manifest");
  }
  needs.erase("");
  return needs;
}

}  // namespace swapgate::harness
