// A WebAssembly instance must find its own statics in its memory, and an allocator that knows what is in use.
#include "gate/oracle/checkers.hpp"

namespace swapgate::harness {
namespace {

void judge_statics(const Evidence& evidence, const Play& play, const Seen<event::Overwritten>& seen,
                   Findings& findings) {
  const std::string name = evidence.label(seen.by.generation);
  const auto loads = play.events<event::Loaded>({.end = seen.position});
  if (!loads.empty() && loads.back().by.image != seen.by.image) {
    findings.add({Rule::rollback_exact, Cause::statics_overwritten, seen.position, {.name = "old code"}},
                 "{} was called after {} had been instantiated over its statics", name,
                 evidence.label(loads.back().by.generation));
    return;
  }
  const auto last_attempt =
      std::ranges::find_if(play.requests().rbegin(), play.requests().rend(), &Request::is_attempt);
  if (last_attempt != play.requests().rend() && last_attempt->is_cut_short) {
    findings.add({Rule::fresh_code, Cause::partial_file, seen.position},
                 "{} was called, though its file was cut short before its data", name);
    return;
  }
  findings.add({Rule::fresh_code, Cause::statics_overwritten, seen.position, {.name = "new code"}},
               "{} was called after other bytes had been copied over its constants", name);
}

}  // namespace

void check_linear_memory(const Evidence& evidence, const Play& play, Findings& findings) {
  for (const auto& seen : play.events<event::Overwritten>()) {
    if (seen.event.what == "statics") {
      judge_statics(evidence, play, seen, findings);
    } else {
      findings.add({Rule::state_carried, Cause::heap_overwritten, seen.position},
                   "in {}, malloc gave out memory in which the state lives", evidence.label(seen.by.generation));
    }
  }
}

}  // namespace swapgate::harness
