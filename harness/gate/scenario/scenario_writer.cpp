// Writes only what differs from the defaults, so that a shrunk failure is short.
#include <fmt/ranges.h>

#include "documents/document.hpp"
#include "gate/scenario/scenario.hpp"

namespace swapgate::harness {
namespace {

std::string literal(const std::string& text) { return toml_quoted(text); }
std::string literal(std::integral auto number) { return fmt::format("{}", number); }
std::string literal(const std::optional<std::uint64_t>& number) { return literal(number.value_or(0)); }
std::string literal(const FieldPlan& field);
std::string literal(const MigrationPlan& migration);

template <class Item>
std::string literal(const std::vector<Item>& items) {
  std::vector<std::string> literals;
  literals.reserve(items.size());
  for (const Item& item : items) literals.push_back(literal(item));
  return fmt::format("[{}]", fmt::join(literals, ", "));
}

// The `key = value` entries of one table.
template <class Plan>
class Entries {
 public:
  explicit Entries(const Plan& plan, Plan usual = {}) : plan_(plan), usual_(std::move(usual)) {}

  template <class Value>
  Entries& add(std::string_view key, Value Plan::* member) {
    return plan_.*member == usual_.*member ? *this : add_literal(key, literal(plan_.*member));
  }
  Entries& add_literal(std::string_view key, const std::string& value) {
    entries_.push_back(fmt::format("{} = {}", key, value));
    return *this;
  }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] std::string joined(std::string_view separator) const {
    return fmt::format("{}", fmt::join(entries_, separator));
  }
  [[nodiscard]] std::string inline_table() const { return "{ " + joined(", ") + " }"; }

 private:
  const Plan& plan_;
  Plan usual_;
  std::vector<std::string> entries_;
};

std::string literal(const FieldPlan& field) {
  const std::string fallback = field.fallback ? fmt::format(" = {}", *field.fallback) : "";
  return toml_quoted(fmt::format("{} {} {}{}", field.id, field.name, field.kind, fallback));
}

std::string literal(const MigrationPlan& migration) {
  using Plan = MigrationPlan;
  return Entries(migration, {.from = 0, .becomes = migration.was})
      .add("from", &Plan::from)
      .add("field", &Plan::field)
      .add("was", &Plan::was)
      .add("becomes", &Plan::becomes)
      .add("factor", &Plan::factor)
      .inline_table();
}

std::string schema_table(const SchemaPlan& schema) {
  using Plan = SchemaPlan;
  return Entries(schema)
      .add("version", &Plan::version)
      .add("fields", &Plan::fields)
      .add("moods", &Plan::moods)
      .add("items", &Plan::items)
      .add("items_dropped", &Plan::items_dropped)
      .add("dropped", &Plan::dropped)
      .add("migrations", &Plan::migrations)
      .add("bulk_bytes", &Plan::bulk_bytes)
      .add("pointer", &Plan::pointer)
      .inline_table();
}

std::string fault_table(const FaultPlan& fault) {
  using Plan = FaultPlan;
  return Entries(fault)
      .add("kind", &Plan::kind)
      .add("at", &Plan::place)
      .add("when", &Plan::when)
      .add("once", &Plan::once)
      .add("from_frame", &Plan::from_frame)
      .add("optional", &Plan::optional)
      .inline_table();
}

std::string generation_table(const GenerationPlan& generation) {
  using Plan = GenerationPlan;
  Entries entries(generation, {.behaviour = Plan::behaviour_for(generation.number)});
  entries.add("behaviour", &Plan::behaviour).add("traits", &Plan::traits).add("build_fault", &Plan::build_fault);
  if (generation.schema != SchemaPlan{}) entries.add_literal("schema", schema_table(generation.schema));
  if (generation.fault) entries.add_literal("fault", fault_table(*generation.fault));
  if (generation.hold_point) {
    entries.add_literal("gate", Entries(*generation.hold_point)
                                    .add("name", &HoldPoint::name)
                                    .add("at", &HoldPoint::place)
                                    .add("when", &HoldPoint::when)
                                    .add("optional", &HoldPoint::optional)
                                    .inline_table());
  }
  return fmt::format("\n[generations.{}]\n{}{}", generation.name, entries.joined("\n"), entries.size() > 0 ? "\n" : "");
}

std::string action_text(const Action& action) {
  const std::string command = literal(concat(action.form().name, action.argument.empty() ? "" : " ", action.argument));
  Entries options(action);
  options.add_literal("do", command)
      .add("wait", &Action::wait)
      .add("frames", &Action::frames)
      .add("truncate", &Action::truncate)
      .add("by", &Action::by)
      .add("file", &Action::file)
      .add("same_time", &Action::same_time)
      .add("second", &Action::second);
  Entries expected(action.expect);
  expected.add("expect", &Expectation::verdict)
      .add("at", &Expectation::step)
      .add("cause", &Expectation::cause)
      .add("reason", &Expectation::reason)
      .add("runs", &Expectation::runs)
      .add("resumes_at", &Expectation::resumes_at);
  if (expected.size() > 0) return fmt::format("{{ {}, {} }}", options.joined(", "), expected.joined(", "));
  return options.size() > 1 ? options.inline_table() : command;
}

}  // namespace

std::string to_toml(const Scenario& scenario) {
  std::string text = "format = 1\n";
  text += Entries(scenario)
              .add("id", &Scenario::id)
              .add("about", &Scenario::about)
              .add("subject", &Scenario::subject)
              .add("targets", &Scenario::targets)
              .joined("\n");
  text += "\nsteps = [\n";
  for (const Action& action : scenario.actions) text += "  " + action_text(action) + ",\n";
  text += "]\n";
  if (!scenario.settings.empty()) text += "\n[settings]\n";
  for (const auto& [key, value] : scenario.settings) text += fmt::format("{} = {}\n", key, value);
  for (const GenerationPlan& generation : scenario.generations) text += generation_table(generation);
  return text;
}

}  // namespace swapgate::harness
