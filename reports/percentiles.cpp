#include <algorithm>
#include <cmath>

#include "swapgate/reports/latency.hpp"

namespace swapgate::reports {

double percentile(std::vector<double> samples, double percent) {
  const auto rank = static_cast<std::ptrdiff_t>(std::ceil(percent / 100 * static_cast<double>(samples.size())));
  const auto nth = samples.begin() + std::max<std::ptrdiff_t>(rank - 1, 0);
  std::ranges::nth_element(samples, nth);
  return *nth;
}

Measurements percentiles_of(const Samples& samples) {
  Measurements rows;
  for (const auto& [name, microseconds] : samples) {
    rows[name + "/p50"] = {"us", percentile(microseconds, 50)};
    if (microseconds.size() >= least_samples_for_p99) rows[name + "/p99"] = {"us", percentile(microseconds, 99)};
  }
  return rows;
}

}  // namespace swapgate::reports
