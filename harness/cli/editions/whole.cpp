#include "cli/edition.hpp"
#include "tools/check/rules.hpp"
#include "tools/inspect/rules.hpp"
#include "tools/trace/rules.hpp"
#include "tools/trace/trace.hpp"

namespace swapgate::harness {

// NOLINTBEGIN(readability-redundant-declaration): only in joined sources.
AddCommand add_run, add_explore, add_replay, add_inspect, add_check, add_trace, add_bench, add_play, add_list,
    add_report, add_subject, add_doctor, add_completion, add_manual;
// NOLINTEND(readability-redundant-declaration)

Edition edition() {
  return {.commands = {add_run, add_explore, add_replay, add_inspect, add_check, add_trace, add_bench, add_play,
                       add_list, add_report, add_subject, add_doctor, add_completion, add_manual},
          .rules = {{"Rules", rule_texts()},
                    {"Findings of inspect", inspection_rules()},
                    {"Findings of check", check_rules()},
                    {"Findings of trace", trace_rules()}},
          .make_trace_observer = make_trace_observer};
}

}  // namespace swapgate::harness
