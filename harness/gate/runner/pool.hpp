// Runs scenarios side by side, in processes that each run one at a time.
#pragma once

#include <functional>
#include <optional>

#include "gate/runner/case.hpp"

namespace swapgate::harness {

using NextScenario = std::function<std::optional<Scenario>()>;
using OnResult = std::function<void(const Scenario&, reports::CaseResult)>;

// Takes scenarios from `next` until it has none. At most `jobs` use a core at once; one that only waits out a hang,
// or for its files to be removed, does not count. After an interrupt it ends those that are under way, and they have no
// result.
void run_in_parallel(const CaseContext& context, unsigned jobs, const NextScenario& next, const OnResult& on_result);

}  // namespace swapgate::harness
