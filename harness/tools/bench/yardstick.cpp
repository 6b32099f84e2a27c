#include "tools/bench/yardstick.hpp"

#include <sched.h>

#include <cstring>
#include <map>
#include <thread>

#include "swapgate/outcome.hpp"
#include "system/clock.hpp"
#include "targets/linux/activity.hpp"

namespace swapgate::harness {

double Yardstick::measure_beside(int process) {
  cpu_set_t usual_cores{};
  cpu_set_t its_core{};
  CPU_SET(last_core_of(process), &its_core);
  const bool has_moved = ::sched_getaffinity(0, sizeof usual_cores, &usual_cores) == 0 &&
                         ::sched_setaffinity(0, sizeof its_core, &its_core) == 0;
  std::this_thread::sleep_for(std::chrono::milliseconds(2));  // A swap finds its caches cold too.
  const double time = time_of([&] {
    std::memcpy(to_.data(), from_.data(), from_.size());
    std::map<std::string, std::size_t> names;
    for (std::size_t index = 0; index < 200; ++index) names[concat("a name that needs the heap ", index)] = index;
    from_[names.size()] = to_.back();
  });
  if (has_moved) ::sched_setaffinity(0, sizeof usual_cores, &usual_cores);
  return time;
}

}  // namespace swapgate::harness
