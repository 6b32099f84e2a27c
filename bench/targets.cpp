#include "targets.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdint>

namespace swapgate::bench {
namespace {

// A limit on the median of one row, beside that of another in the same run.
struct Target {
  enum class Measure : std::uint8_t { ratio, microseconds_more };

  std::string_view row;
  std::string_view beside;
  double limit = 0;
  Measure measure = Measure::ratio;
};

constexpr auto targets = std::to_array<Target>({
    {"stall/large/1KiB/swapgate", "stall/large/1KiB/baseline", 1.0 / 40},
    {"stall/large/1MiB/swapgate", "stall/large/1MiB/baseline", 1.0 / 10},
    {"stall/small/1KiB/swapgate", "stall/small/1KiB/baseline", 1.0 / 3},
    {"stall/large/16MiB/swapgate", "stall/large/16MiB/floor", 1.3},
    {"stall/small/16MiB/swapgate", "stall/small/16MiB/floor", 1.3},
    {"stall/objects/100000/swapgate", "stall/objects/100000/baseline", 2},
    {"stall/objects/100000/swapgate", "stall/objects/10000/swapgate", 12},
    {"stall/entities/100000/swapgate", "stall/entities/100000/baseline", 1.5},
    {"resources/1GiB/with", "resources/1GiB/without", 1.1},
    {"stall/one-process/1KiB/swapgate", "stall/one-process/1KiB/baseline", 1.0 / 10},
    {"stall/one-process/1MiB/swapgate", "stall/one-process/1MiB/baseline", 1.0 / 10},
    {"request-to-frame/large/1KiB/unpaced", "stall/large/1KiB/baseline", 1.5},
    {"request-to-frame/large/1MiB/unpaced", "stall/large/1MiB/baseline", 1.5},
    {"request-to-frame/large/16MiB/unpaced", "stall/large/16MiB/baseline", 3},
    {"request-to-frame/small/1KiB/unpaced", "stall/small/1KiB/baseline", 2000, Target::Measure::microseconds_more},
    {"request-to-frame/one-process/1KiB/unpaced", "stall/one-process/1KiB/baseline", 1.5},
    {"request-to-frame/one-process/1MiB/unpaced", "stall/one-process/1MiB/baseline", 1.5},
    {"edit-to-frame/with-reload", "edit-to-frame/plain-compile", 0.4},
});

std::string as_text(double figure, Target::Measure measure) {
  if (measure == Target::Measure::microseconds_more) return fmt::format("{:+.0f} us", figure);
  return figure < 0.35 ? fmt::format("1/{:.0f}", 1 / figure) : fmt::format("{:.2f}", figure);
}

}  // namespace

void print_targets(const reports::Measurements& rows) {
  constexpr std::string_view line = "{:<6} {:<42} {:>9} {:<32} {:>9} {:>9} {:>9}\n";
  fmt::print("\n");
  fmt::print(line, "", "Row", "p50, us", "Beside", "p50, us", "Measured", "Target");
  for (const Target& target : targets) {
    const auto own = rows.find(fmt::format("{}/p50", target.row));
    const auto other = rows.find(fmt::format("{}/p50", target.beside));
    if (own == rows.end() || other == rows.end()) continue;
    const double time = own->second.value;
    const double other_time = other->second.value;
    const double figure = target.measure == Target::Measure::ratio ? time / other_time : time - other_time;
    fmt::print(line, figure <= target.limit ? "met" : "MISSED", target.row, fmt::format("{:.1f}", time), target.beside,
               fmt::format("{:.1f}", other_time), as_text(figure, target.measure),
               as_text(target.limit, target.measure));
  }
}

}  // namespace swapgate::bench
