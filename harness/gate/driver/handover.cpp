#include "gate/driver/handover.hpp"

#include <thread>

namespace swapgate::harness {

// A subject that watches its file may be reading it just now. One that has loaded it will not let go.
Path Handover::write_patiently(Session& session, const Artifact& artifact, const Manner& manner, int generation) {
  using namespace std::chrono_literals;
  for (OwnClock clock;; clock.advance(activity_of(run_.processes().of(session)))) {
    try {
      return deliverer_.deliver(artifact, manner);
    } catch (const OutputLocked& locked) {
      run_.pump();
      if (clock.elapsed() > 2s || session.images().has_mapped(locked.file)) {
        const bool is_debuggers = is_debugged_ && locked.file.extension() == ".pdb";
        session.record(
            Acted{is_debuggers ? Acted::Deed::found_symbols_locked : Acted::Deed::found_output_locked, generation});
        throw SubjectLost();
      }
    }
    run_.go_idle();
    std::this_thread::sleep_for(50ms);
  }
}

std::string Handover::deliver(Session& session, const Artifact& artifact, const Manner& manner, int generation) {
  const Path file = write_patiently(session, artifact, manner, generation);
  run_.files().note_delivery(file, deliverer_.writer().symbols_of(file));
  if (session.images().has_mapped(file)) session.record(Acted{Acted::Deed::overwrote_loaded_file, generation});
  if (manner.is_held) {
    run_.when_kept_waiting([this] { deliverer_.writer().let_go(); });  // A subject may wait for the linker.
  } else if (is_debugged_) {
    let_go();
  }
  return deliverer_.writer().spell(file);
}

void Handover::attach_debugger(Session& session) {
  const std::optional<MappedImage> running = session.running_image();
  if (!running) {
    session.record(Unseen{"no generation was loaded for the debugger"});
    return;
  }
  is_debugged_ = deliverer_.writer().hold_symbols_of(running->file);
  session.record(
      Acted{is_debugged_ ? Acted::Deed::opened_symbols : Acted::Deed::found_no_symbols, running->generation});
}

void Handover::let_go() {
  run_.when_kept_waiting({});
  is_debugged_ = false;
  deliverer_.writer().let_go();
}

}  // namespace swapgate::harness
