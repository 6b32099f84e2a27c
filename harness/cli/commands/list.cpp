#include "cli/rule_book.hpp"
#include "cli/scenario_batch.hpp"
#include "results/causes.hpp"
#include "swapgate/reports/writers.hpp"

namespace swapgate::harness {
namespace {

struct ListArguments {
  Selection selection;
  bool ids_only = false;
  std::string target{default_target};
};

using Rows = std::vector<std::pair<std::string, std::string>>;

void print_section(std::string_view title, const Rows& rows) {
  std::size_t width = 0;
  for (const auto& [name, about] : rows) width = std::max(width, name.size());
  fmt::print("{} ({})\n", title, rows.size());
  for (const auto& [name, about] : rows) fmt::print("  {:<{}}  {}\n", name, width, reports::printable(about));
}

reports::ExitCode list_command(const ListArguments& arguments) {
  const auto& [selection, ids_only, target] = arguments;
  const std::vector<std::string> targets = names_in(target_forms());
  if (std::ranges::count(targets, target) == 0)
    throw ToolError("'{}' is no target{}", target, suggest(target, targets));
  const Installation installation = Installation::of_this_program();
  Rows scenarios;
  std::vector<Scenario> selected = select_scenarios(installation, selection, target);
  keep_only(parse_shard(selection.shard), selected);
  for (const Scenario& scenario : selected) scenarios.emplace_back(scenario.id, scenario.about);
  if (ids_only) {
    for (const auto& [id, about] : scenarios) fmt::print("{}\n", id);
  } else {
    Rows subjects;
    for (const std::string& name : built_in_subjects(installation))
      subjects.emplace_back(name, built_in_subject(installation, name).about);
    print_section("Scenarios", scenarios);
    for (const RuleChapter& chapter : rule_book()) {
      Rows rules;
      for (const RuleText& rule : chapter.rules) rules.emplace_back(rule.name, rule.holds_when);
      print_section(concat("\n", chapter.title), rules);
    }
    Rows causes;
    for (const CauseText& cause : cause_texts()) causes.emplace_back(cause.name, cause.summary);
    print_section("\nCauses", causes);
    print_section("\nSubjects", subjects);
  }
  return scenarios.empty() ? reports::ExitCode::unchecked : reports::ExitCode::pass;
}

}  // namespace

void add_list(Command& program) {
  auto [command, arguments] = program.add<ListArguments>(
      {.name = "list", .about = "Show the scenarios, rules, causes and subjects", .example = "list --filter 'lease/*'"},
      list_command);
  arguments.selection.add_to(command);
  command.text("--target", "NAME", arguments.target, "Whose scenarios: linux, windows or wasm");
  command.flag("--ids", arguments.ids_only, "Only the scenarios' ids, one per line");
}

}  // namespace swapgate::harness
