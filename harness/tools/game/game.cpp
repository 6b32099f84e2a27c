#include "tools/game/game.hpp"

#include "targets/linux/processes.hpp"

namespace swapgate::harness {

void throw_if_interrupted() {
  if (DeferredInterrupt::has_come()) throw Interrupted();
}

}  // namespace swapgate::harness
