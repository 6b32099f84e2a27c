// The small object of the benchmark with many.
#pragma once

#include "swapgate/detail/fields.hpp"

struct Unit {
  std::uint64_t id = 0;
  float x = 0;
  float y = 0;
  std::int32_t health = 0;
  swapgate::Ref<Unit> target;

  static constexpr auto schema() {
    using namespace swapgate;
    return type(2, "unit", field(1, "x", &Unit::x), field(2, "y", &Unit::y), field(3, "health", &Unit::health),
                field(4, "target", &Unit::target));
  }

  static std::vector<Unit> army(std::uint64_t count) {
    std::vector<Unit> units;
    for (std::uint64_t id = 1; id <= count; ++id)
      units.push_back({id, 1, 2, static_cast<std::int32_t>(id), {(id % count) + 1}});
    return units;
  }
};
