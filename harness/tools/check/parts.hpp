// The four parts of a check. Each may throw GameFailed and NotDeterministic.
#pragma once

#include "system/installation.hpp"
#include "tools/check/runs.hpp"
#include "tools/game/hosted_game.hpp"
#include "tools/inspect/inspection.hpp"

namespace swapgate::harness {

void check_transparency(const Reference& reference, const Inspected& module, Review& review);
void check_rollback(const Reference& reference, const SupervisorOptions& options, const Path& module, Review& review);
void check_upgrade(const SupervisorOptions& options, const Path& old_module, const Path& module, std::uint64_t frames,
                   Review& review);
void check_cleanup(SupervisorOptions options, const Inspected& module, std::uint64_t frames, Review& review);

}  // namespace swapgate::harness
