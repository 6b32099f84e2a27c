// What the monitor of `swapgate trace` has proven, under the rule that it breaks.
#include "oracle/checker.hpp"

namespace swapgate::harness {

void check_traced(const Evidence& evidence, Verdicts& verdicts) {
  for (const reports::Finding& finding : evidence.traced) {
    if (finding.severity != reports::Severity::error) continue;
    const Rule rule = finding.rule == "overwritten"                                      ? Rule::generation_immutable
                      : finding.rule == "stale-reopen" || finding.rule == "stays-mapped" ? Rule::fresh_code
                                                                                         : Rule::retire_order;
    if (!verdicts.is_violated(rule)) {
      verdicts.violated(rule, reports::describe(finding));
    } else {
      verdicts.note(rule, reports::describe(finding));
    }
  }
}

}  // namespace swapgate::harness
