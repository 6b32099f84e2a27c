#pragma once

#include "gate/driver/subject_run.hpp"

namespace swapgate::harness {

// Enough for a subject to fall back through every generation that it keeps, twice each.
inline constexpr int recoveries_in_a_row_limit = 12;

// Puts requests to a subject, and runs the frames that bear its answers out.
class Requester {
 public:
  Requester(SubjectRun& run, const Subject& subject) : run_(run), subject_(subject) {}

  // Returns the request as it stands then: still open, unless it waits.
  Request ask(Session& session, Requested request, std::string_view verb, const std::string& argument = "",
              bool waits = true);
  // For a step that is one request of the same name.
  Request ask(Session& session, const Action& action);
  void await_all(Session& session);
  // Returns whether all of them ran.
  bool run_frames(Session& session, std::uint64_t frames, const Expectation& expect = {});
  // An answer counts for nothing until frames bear it out.
  void probe(Session& session, const Action& action);
  void take_sample(Session& session);

 private:
  // Gives each attempt whose outcome the subject does not tell the frames in which to show it.
  void watch_untold_attempts(Session& session);
  void watch_for(Session& session, const Request& attempt);

  SubjectRun& run_;
  const Subject& subject_;
};

}  // namespace swapgate::harness
