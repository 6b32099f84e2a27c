// A module with BENCH_OBJECTS small objects, written the way the C++ layer suggests.
#include <cstdlib>

#include "swapgate/module.hpp"
#include "unit.hpp"

struct Army {
  std::vector<Unit> units;

  static constexpr auto schema() { return swapgate::type(1, "army", swapgate::objects(&Army::units)); }

  void frame(const swg_services&, const swg_frame&) {
    const char* count = units.empty() ? std::getenv("BENCH_OBJECTS") : nullptr;
    if (count != nullptr) units = Unit::army(std::strtoull(count, nullptr, 10));
  }
};

SWG_MODULE(Army, "bench", 0);
