// Takes an unmodified engine through a scenario's steps, and records what happens.
#pragma once

#include "gate/driver/driver.hpp"
#include "subjects/engine/engine.hpp"

namespace swapgate::harness {

// What a generation of a scenario is as a change to the user's library.
Alteration alteration_for(const GenerationPlan& plan, const UserLibrary& library);
// Whether the steps need nothing but files, and the generations nothing but changes to a binary.
bool can_be_done_to_a_binary(const Scenario& scenario);

// Starts with whatever plain generation the engine runs, or waits for its first. Ends with a good one running, unless
// something has gone wrong.
Evidence drive_engine(const Scenario& scenario, const Subject& subject, EngineSetup& setup, Engine& engine,
                      Repetition repetition);

}  // namespace swapgate::harness
