// What a trace has shown, and what it has not.
#include <algorithm>

#include "system/text.hpp"
#include "tools/trace/monitor.hpp"

namespace swapgate::harness {
namespace {

bool loads_libraries(const TracedProcess& process) {
  return !process.unloaded.empty() || std::ranges::any_of(process.loaded, &TracedImage::is_own);
}

}  // namespace

void Monitor::conclude() {
  // A driver that is probed twice says nothing of the game.
  const bool has_reloaded = tally_.own_modules.empty() ? tally_.reloads > 0 : tally_.has_reloaded_own_module;
  const bool is_explained = review_.has_gap("unchecked/memory") || review_.has_gap("unchecked/images") ||
                            (review_.has_gap("unchecked/command") && tally_.closes > 0);
  if (has_reloaded) {
    review_.checked({"stale-reopen", "overwritten", "stays-mapped", "crash-at-reload"});
    if (tally_.closes > 0)
      review_.checked({"use-after-unload", "thread-in-image", "handler-in-image", "slot-in-image", "foreign-key"});
    review_.note("trace/summary", {.rule = "stale-reopen",
                                   .message = concat(tally_.closes, " closes and ", tally_.reloads,
                                                     " reloads were seen; reloaded: ", some_of(tally_.reloaded))});
  } else if (!is_explained) {
    std::string reason =
        "nothing was unloaded or opened again; reload before the engine ends, or give --module and let Swapgate do it";
    if (tally_.closes > 0) reason = concat("no module was reloaded; these were only closed: ", some_of(tally_.closed));
    if (tally_.reloads > 0)
      reason = concat("only libraries of the system were reloaded, and not ", some_of(tally_.own_modules));
    if (!tally_.has_seen_a_process)
      reason = "the command is linked statically or changes its user, so it cannot be traced";
    review_.unchecked("reloads", reason);
  }
  if (tally_.unguarded > 0) {
    review_.warn("trace/unguarded", {.rule = "use-after-unload",
                                     .message = concat(tally_.unguarded, " images could not be guarded: ",
                                                       "another thread took the range first, or the file is damaged")});
  }
  if (!os::exists(receipt()).value_or(false)) {
    review_.unchecked(
        "events",
        "a process could not tell the monitor of a load, an unload or a fault: it had no descriptor left, "
        "or it is in a sandbox or a network namespace of its own");
  }
  forget_ended();
  const auto left = std::ranges::count_if(processes_, [](const auto& each) { return loads_libraries(each.second); });
  if (left > 0)
    review_.unchecked("children",
                      concat(left, " processes that load libraries run on; make the command wait for them"));
}

}  // namespace swapgate::harness
