#pragma once

#include <cstdint>
#include <random>

namespace swapgate::harness {

// One seed gives the same throws on any machine. The standard distributions differ between libraries; the engine does
// not.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : random_(seed) {}

  unsigned below(std::size_t limit) { return static_cast<unsigned>(random_() % limit); }
  bool chance(unsigned percent) { return below(100) < percent; }

  template <class Items>
  auto one_of(const Items& items) {
    return items[below(items.size())];
  }

 private:
  std::mt19937_64 random_;
};

}  // namespace swapgate::harness
