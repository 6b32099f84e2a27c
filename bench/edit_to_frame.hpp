#pragma once

#include <benchmark/benchmark.h>

#include "swapgate/reports/latency.hpp"

namespace swapgate::bench {

// Times edits of the sample game. To run it alone: ./dev bench --benchmark_filter=edit-to-frame
void edit_to_frame(benchmark::State& state, reports::Samples* samples);

}  // namespace swapgate::bench
