// Usage: bench_engine MODULE WORK_FOLDER
// An engine on reloader.h. For each byte on stdin it swaps while it runs 250 frames a second, and prints its longest
// frame in nanoseconds. With BENCH_IDLE_FILE it leaves there what idle frames cost instead.
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "idle_meter.hpp"
#include "swapgate/reloader.h"

namespace {

std::chrono::nanoseconds longest_frame_until_it_plays(swapgate::ReloadedGame& game) {
  std::chrono::nanoseconds longest{};
  for (bool is_done = false; !is_done;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(4));
    const auto begin = std::chrono::steady_clock::now();
    game.frame();
    longest = std::max(longest, std::chrono::steady_clock::now() - begin);
    for (swg_event event; game.next_event(event); is_done = true) {
      if (event.kind == SWG_EVENT_STARTED || event.kind == SWG_EVENT_SWAPPED) continue;
      std::fprintf(stderr, "%s\n", event.text);
      std::_Exit(2);
    }
  }
  return longest;
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const char* idle_file = std::getenv("BENCH_IDLE_FILE");
  swapgate::ReloadedGame game({.library = arguments[1],
                               .sdk_id = "bench",
                               .work_folder = arguments[2],
                               .is_quiet = true,
                               .only_on_request = idle_file == nullptr,
                               .checkpoint_interval_frames = idle_file != nullptr ? UINT32_MAX : 0});
  if (!game) return 2;
  if (idle_file == nullptr) game.reload();  // Otherwise it starts by itself.
  longest_frame_until_it_plays(game);
  if (idle_file != nullptr) {
    count_idle_cost(idle_file, [&] {
      swg_event event;
      if (game.frame() != SWG_OK || game.next_event(event)) std::_Exit(2);
    });
  }
  while (std::getchar() != EOF) {
    game.reload();
    std::printf("%jd", static_cast<std::intmax_t>(longest_frame_until_it_plays(game).count()));
    std::fflush(stdout);
  }
}
