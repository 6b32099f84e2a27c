#include "cli/options.hpp"
#include "cli/rule_book.hpp"
#include "cli/selection.hpp"
#include "results/causes.hpp"
#include "subjects/subject.hpp"
#include "swapgate/reports/text.hpp"

namespace swapgate::harness {
namespace {

struct ListArguments {
  Selection selection;
  bool ids_only = false;
  std::string target{default_target};
};

void print_section(std::string_view title, const std::vector<Term>& rows) {
  std::size_t width = 0;
  for (const auto& [name, about] : rows) width = std::max(width, name.size());
  fmt::print("{} ({})\n", title, rows.size());
  for (const auto& [name, about] : rows) fmt::print("  {:<{}}  {}\n", name, width, reports::printable(about));
}

void print_rules_causes_and_subjects() {
  for (const RuleChapter& chapter : rule_book()) {
    std::vector<Term> rules;
    for (const RuleText& rule : chapter.rules) rules.push_back({std::string(rule.name), std::string(rule.holds_when)});
    print_section(concat("\n", chapter.title), rules);
  }
  std::vector<Term> causes;
  for (const CauseText& cause : cause_texts()) causes.push_back({std::string(cause.name), std::string(cause.summary)});
  print_section("\nCauses", causes);
  print_section("\nSubjects", subject_terms());
}

reports::ExitCode list_command(const ListArguments& arguments) {
  const auto& [selection, ids_only, target] = arguments;
  std::vector<Scenario> selected = select_scenarios(selection, target);
  keep_only(parse_shard(selection.shard), selected);
  if (selected.empty()) return reports::ExitCode::unchecked;
  const std::vector<Term> scenarios = terms_of(selected);
  if (ids_only) {
    for (const auto& [id, about] : scenarios) fmt::print("{}\n", id);
  } else {
    print_section("Scenarios", scenarios);
    if (selection.filters.empty()) print_rules_causes_and_subjects();
  }
  return reports::ExitCode::pass;
}

}  // namespace

void add_list(Command& program) {
  auto [command, arguments] = program.add<ListArguments>(
      {.name = "list",
       .about = "Show the scenarios, rules, causes and built-in reloaders",
       .details = "A scenario is one test of 'swapgate run'. A rule is something that must hold in each, a cause is a "
                  "defect that breaks one, and a subject is a reloader under test. With --filter, only scenarios are "
                  "shown.",
       .examples = {{"Everything", "swapgate list"},
                    {"The scenarios about damaged files", "swapgate list --filter 'file/*'"}}},
      list_command);
  arguments.selection.add_to(command);
  command.text("--target", "NAME", arguments.target, "Those for this platform: linux, windows or wasm")
      .one_of(names_in(target_forms()));
  command.heading("Other options");
  command.flag("--ids", arguments.ids_only, "Print only the scenarios' ids, one on each line");
}

}  // namespace swapgate::harness
