// What the monitor of `swapgate trace` has proven, under the rule that it breaks.
#include "gate/oracle/checkers.hpp"

namespace swapgate::harness {
namespace {

std::pair<Rule, Cause> meaning_of(const reports::Finding& traced) {
  if (traced.rule == "overwritten") return {Rule::generation_immutable, Cause::mapped_file_changed};
  if (traced.rule == "stale-reopen" || traced.rule == "stays-mapped") return {Rule::fresh_code, Cause::old_code_runs};
  return {Rule::retire_order, Cause::unloaded_in_use};
}

}  // namespace

void check_traced(const Evidence& evidence, const std::vector<Play>& plays, Findings& findings) {
  for (const reports::Finding& traced : evidence.traced) {
    if (traced.severity != reports::Severity::error) continue;
    const auto [rule, cause] = meaning_of(traced);
    if (findings.is_violated(rule)) {
      findings.note(rule, reports::describe(traced));
    } else {
      findings.add({rule, cause, plays.front().end()}, "{}", reports::describe(traced));
    }
  }
}

}  // namespace swapgate::harness
