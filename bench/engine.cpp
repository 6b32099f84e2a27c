// Usage: bench_engine MODULE WORK_FOLDER
// An engine on reloader.h. For each byte on stdin it swaps while it runs 250 frames a second, or flat out with
// BENCH_UNPACED. It prints its longest frame, and the time from the request to the end of the first new frame, in
// nanoseconds. With BENCH_IDLE_FILE it leaves there what idle frames cost instead.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <utility>

#include "idle_meter.hpp"
#include "swapgate/reloader.h"

// Each frame of the module leaves the address of its code here.
extern "C" {
[[gnu::visibility("default")]] std::uintptr_t bench_frame_code = 0;
}

namespace {

using Clock = std::chrono::steady_clock;

struct Times {
  std::chrono::nanoseconds longest_frame{};
  std::chrono::nanoseconds to_first_frame{};
};

Times time_until_it_plays(swapgate::ReloadedGame& game, Clock::time_point request) {
  static const bool is_paced = std::getenv("BENCH_UNPACED") == nullptr;
  Times times;
  std::uintptr_t code = bench_frame_code;
  for (bool is_done = false; !is_done;) {
    if (is_paced) std::this_thread::sleep_for(std::chrono::milliseconds(4));
    const auto begin = Clock::now();
    game.frame();
    const auto end = Clock::now();
    times.longest_frame = std::max(times.longest_frame, end - begin);
    if (std::exchange(code, bench_frame_code) != bench_frame_code) times.to_first_frame = end - request;
    for (swg_event event; game.next_event(event); is_done = true) {
      if (event.kind == SWG_EVENT_STARTED || event.kind == SWG_EVENT_SWAPPED) continue;
      std::fprintf(stderr, "%s\n", event.text);
      std::_Exit(2);
    }
  }
  return times;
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
  time_until_it_plays(game, Clock::now());
  if (idle_file != nullptr) {
    count_idle_cost(idle_file, [&] {
      swg_event event;
      if (game.frame() != SWG_OK || game.next_event(event)) std::_Exit(2);
    });
  }
  while (std::getchar() != EOF) {
    const auto request = Clock::now();
    game.reload();
    const Times times = time_until_it_plays(game, request);
    std::printf("%jd %jd", static_cast<std::intmax_t>(times.longest_frame.count()),
                static_cast<std::intmax_t>(times.to_first_frame.count()));
    std::fflush(stdout);
  }
}
