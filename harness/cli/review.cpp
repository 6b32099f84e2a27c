#include <fmt/format.h>

#include <algorithm>

#include "cli/review.hpp"
#include "cli/rule_book.hpp"
#include "results/baseline.hpp"
#include "results/output_folder.hpp"
#include "swapgate/reports/terminal.hpp"
#include "swapgate/reports/writers.hpp"
#include "system/text.hpp"

namespace swapgate::harness {
namespace {

// A known finding that is gone leaves no result of its own, so one is made for it.
void add_vanished(reports::RunResults& results, const Baseline& baseline) {
  std::set<std::string> checked;
  std::set<std::string> present;
  for (const reports::CaseResult& result : results.cases) {
    checked.insert(result.checked.begin(), result.checked.end());
    present.insert(lower_case(result.id));
  }
  for (const std::string& id : baseline.ids()) {
    const std::set<std::string> rules = baseline.rules_known_in(id);
    if (present.contains(id) || !std::ranges::includes(checked, rules)) continue;
    results.cases.push_back({.id = id, .verdict = reports::Verdict::pass, .checked = rules});
  }
}

}  // namespace

void ReviewArguments::add_to(Command& command) {
  output.add_to(command);
  baseline.add_to(command);
  command.flag("--strict", strict, "Fail on warnings too");
}

reports::ExitCode conclude_review(const std::string& command, const ReviewArguments& arguments,
                                  const std::function<Review()>& judge, std::FILE* out) {
  std::optional<OutputFolder> output;
  if (!arguments.output.out.empty()) output.emplace(arguments.output.out);
  Baseline baseline(arguments.baseline.file, arguments.baseline.updates, every_rule(), arguments.module);
  reports::RunResults results = judge().results(arguments.strict);
  if (std::ranges::none_of(results.cases, &reports::CaseResult::is_required)) add_vanished(results, baseline);
  for (reports::CaseResult& result : results.cases) baseline.apply_to(result);
  baseline.settle(results, false);
  results.shards = {{arguments.output.preset, results.subject, command}};
  fmt::print(out, "{}", reports::to_diagnostics(results, reports::Terminal::Style::of(out).colour));
  if (output) output->write(reports::Report(results), rule_meanings());
  return reports::exit_code(results);
}

}  // namespace swapgate::harness
