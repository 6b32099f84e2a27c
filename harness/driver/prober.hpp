// Puts requests to a subject, and runs the frames that bear its answers out.
#pragma once

#include "driver/rig.hpp"

namespace swapgate::harness {

// Enough for a subject to fall back through every generation that it keeps, twice each.
inline constexpr int recoveries_in_a_row_limit = 12;

class Prober {
 public:
  Prober(Rig& rig, const Subject& subject) : rig_(rig), subject_(subject) {}

  // The answer is empty if the action does not wait for it.
  Answered ask(Session& session, const Action& action, Requested request, std::string_view verb,
               const std::string& argument);
  Answered ask(Session& session, const Action& action);
  void await_all(Session& session);
  // Returns false if the host failed on the way.
  bool run_frames(Session& session, std::uint64_t frames, const Expectation& expect);
  // An answer counts for nothing until frames bear it out.
  void probe(Session& session, const Action& action);
  void take_sample(Session& session);

 private:
  // A reload that the subject does not report has succeeded if its generation runs a frame in time.
  void infer_outcomes(Session& session);

  Rig& rig_;
  const Subject& subject_;
};

}  // namespace swapgate::harness
