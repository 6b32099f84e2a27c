#include "swapgate/outcome.hpp"

#include <array>

namespace swapgate {
namespace {

// Values come from shared memory too, so they may be out of range.
template <std::size_t Count, class Enum>
std::string_view pick(const std::array<std::string_view, Count>& names, Enum value) {
  const auto index = static_cast<std::size_t>(value);
  return index < Count ? names[index] : "unknown";
}

}  // namespace

std::string_view name_of(Verdict verdict) {
  return pick<7>({"ok", "refused", "restart-required", "host-failed", "busy", "superseded", "cancelled"}, verdict);
}

std::string_view name_of(Step step) {
  return pick<17>({"none", "build", "verify", "rehearse", "load", "quiesce", "checkpoint", "migrate", "stage",
                   "validate", "commit", "retire", "unload", "frame", "callback", "job", "edit"},
                  step);
}

std::string_view name_of(Topic topic) {
  return pick<11>(
      {"log", "leak", "resident", "misuse", "waiting", "crash", "quit", "halted", "journal", "command", "status"},
      topic);
}

std::string_view name_of(Reason reason) {
  return pick<16>({"none", "destroy-failed", "threads-uncounted", "thread-running", "key-in-use", "signal-handler",
                   "kept-by-loader", "descriptor-open", "not-given-back", "late-call", "foreign-block",
                   "bad-checkpoint", "frame-call", "job-call", "migration", "unnoted-extension"},
                  reason);
}

std::string_view explain_residence(Reason reason) {
  switch (reason) {
    case Reason::destroy_failed: return "its destroy failed";
    case Reason::threads_uncounted: return "its threads could not be counted";
    case Reason::thread_running: return "a thread that it started is still running";
    case Reason::key_in_use: return "a pthread key that it created is still in use";
    case Reason::signal_handler: return "a signal handler still points into it";
    case Reason::kept_by_loader: return "the loader keeps it; the usual cause is a thread_local with a destructor";
    default: return "";
  }
}

}  // namespace swapgate
