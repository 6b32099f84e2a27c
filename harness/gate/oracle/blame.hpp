// Many defects share one symptom. What led up to it tells them apart.
#pragma once

#include "gate/oracle/findings.hpp"

namespace swapgate::harness {

// A cause, and what brought it out.
struct Blame {
  Cause cause;
  std::string occasion;  // Such as ", after the file of generation 2 (next) was cut short"; it may be empty.
};

// For a subject that died, hung or ran no more frames at this position.
Blame blame_for_breakdown(const Evidence& evidence, const Play& play, Position position, Symptom symptom);
// For a good generation that was refused, or never came to run.
Cause blame_for_refusal(const Evidence& evidence, const Play& play, const Request& attempt);
// For a request that can only be answered ok, such as a stop.
Cause blame_for_failed_chore(const Evidence& evidence, const Play& play, const Request& chore);
// After a jump out of dlopen or dlclose, whatever else goes wrong with loading follows from that.
Cause unless_loader_was_left(const Play& play, Position position, Cause otherwise);
// A WebAssembly memory that has grown as planted explains whatever goes wrong with the state after it.
Cause unless_memory_grew(const Play& play, Position position, Cause otherwise);

// Whether it was made by a linker that lays a library out in its own way.
bool has_other_layout(const GenerationPlan& plan);
// Whether a fault has fired, an attempt has failed or the harness has done harm before this position.
bool has_had_trouble(const Play& play, Position position);

}  // namespace swapgate::harness
