// The parts of a check. Each may throw GameFailed, NotDeterministic and Interrupted.
#pragma once

#include "swapgate/supervisor.hpp"
#include "system/installation.hpp"
#include "tools/check/reference.hpp"
#include "tools/inspect/inspection.hpp"

namespace swapgate::harness {

struct Subject;
struct Artifact;

// `start_in_full` gives a game whose swap takes every step of a real reload.
void check_transparency(const Reference& reference, const GameStarter& start_in_full, const Inspected& module,
                        Review& review);
void check_rollback(const Reference& reference, const SupervisorOptions& options, const Path& module, Review& review);
void check_upgrade(const Playing& playing, const SupervisorOptions& options, const Path& old_module, const Path& module,
                   Review& review);
void check_upgrade_under(const Subject& subject, const Playing& playing, const Artifact& old_module,
                         const Artifact& module, Review& review);
void check_cleanup(const Playing& playing, SupervisorOptions options, const Inspected& module, Review& review);

// The first line in a crash report that is the user's own.
reports::SourceLine source_in(std::string_view report);

}  // namespace swapgate::harness
