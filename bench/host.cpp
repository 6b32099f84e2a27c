// A host that, like an engine which waits for the display, serves requests once per frame. It runs 250 frames a second.
// With BENCH_UNPACED it runs flat out instead. So it does with BENCH_IDLE_FILE, and leaves there what its frames cost.
#include "swapgate/host.hpp"

#include <cstdlib>
#include <thread>

#include "idle_meter.hpp"
#include "swapgate/module.h"

SWG_IDENTITY("bench", 0);

int main() {
  using namespace swapgate;
  auto host = Host::connect({});
  if (!host) return 2;
  const char* idle_file = std::getenv("BENCH_IDLE_FILE");
  const bool is_paced = std::getenv("BENCH_UNPACED") == nullptr;
  for (Turn turn = Turn::idle; turn != Turn::stop; turn = host->boundary(std::chrono::hours(1))) {
    if (turn != Turn::run) continue;
    host->frame();
    if (idle_file != nullptr) {
      count_idle_cost(idle_file, [&] {
        host->boundary({});
        host->frame();
      });
    }
    if (is_paced) std::this_thread::sleep_for(std::chrono::milliseconds(4));
  }
}
