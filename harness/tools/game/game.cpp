#include "tools/game/game.hpp"

#include "targets/linux/denials.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {

void throw_if_interrupted() {
  if (DeferredInterrupt::has_come()) throw Interrupted();
}

std::string denial_in(const Game& game) {
  for (const int process : game.processes()) {
    if (is_memory_closed(process)) return why_memory_is_closed(process);
  }
  return "";
}

}  // namespace swapgate::harness
