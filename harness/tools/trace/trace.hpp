// Runs a program that knows nothing of Swapgate, and judges its loads and unloads.
#pragma once

#include "results/review.hpp"
#include "subjects/engine/options.hpp"
#include "subjects/observer.hpp"

namespace swapgate::harness {

Review trace(const std::vector<std::string>& words);

// Delivers that many generations to an engine, and then ends it.
Review trace_engine(const EngineOptions& options, std::uint64_t reloads);
// The same monitor, for a subject of the gate.
std::unique_ptr<Observer> make_trace_observer();

}  // namespace swapgate::harness
