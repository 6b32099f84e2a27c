#pragma once

#include "gate/driver/subject_run.hpp"

namespace swapgate::harness {

// Plays the linker and the debugger in one scenario, and records what gets in their way.
class Handover {
 public:
  Handover(SubjectRun& run, const Subject& subject, const Target& target, const Path& folder)
      : run_(run), deliverer_(subject, run.workspace() / "delivery", target.make_writer(folder / "witness")) {}

  // Returns the file's path as the subject spells it. Throws SubjectLost if the file stays locked.
  std::string deliver(Session& session, const Artifact& artifact, const Manner& manner, int generation);
  // It holds the running generation's symbols until the next build has been written.
  void attach_debugger(Session& session);
  // The linker or the debugger closes its file.
  void let_go();

 private:
  Path write_patiently(Session& session, const Artifact& artifact, const Manner& manner, int generation);

  SubjectRun& run_;
  Deliverer deliverer_;
  bool is_debugged_ = false;
};

}  // namespace swapgate::harness
