#pragma once

#include "swapgate/reports/latency.hpp"

namespace swapgate::bench {

// One line for each target whose rows were measured: its figures, and whether it is met.
void print_targets(const reports::Measurements& rows);

}  // namespace swapgate::bench
