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

}  // namespace swapgate
