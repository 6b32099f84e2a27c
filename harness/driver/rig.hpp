#pragma once

#include <deque>
#include <functional>

#include "driver/driver.hpp"
#include "driver/file_watch.hpp"
#include "driver/session.hpp"
#include "driver/witness.hpp"
#include "trace/monitor.hpp"

namespace swapgate::harness {

// The subject is gone or silent, and the timeline says so. The scenario cannot go on.
struct SubjectLost : std::exception {};

// One scenario's folder, processes and instruments. The driver says what to do with them.
class Rig {
 public:
  enum class Until : std::uint8_t { answered, witnessed };

  Rig(const Scenario& scenario, const Subject& subject, const DriveOptions& options);
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  // Ends every process that is left.
  ~Rig();

  // Launched and greeted.
  Session& session(std::size_t play);
  std::deque<Session>& sessions() { return sessions_; }
  [[nodiscard]] Path workspace() const { return options_.folder / "work"; }
  [[nodiscard]] Path store() const { return workspace() / subject_.store; }
  Witness& witness() { return witness_; }

  // Records whatever has happened.
  void pump();
  // Throws SubjectLost if the condition does not come to hold.
  void wait(Session& session, Until kind, std::string_view what, const std::function<bool()>& is_over);
  void sample(Session& session, Sampled::Moment moment);
  // Apart from lease holders.
  [[nodiscard]] std::size_t count_children(const Session& session) const { return processes_of(session).size() - 1; }
  void note_delivery(const Path& file);
  // Whether a planted fault has fired since the last call.
  bool take_recent_fault() { return std::exchange(fault_has_fired_, false); }
  void kill_subject(Session& session);
  void shut_down(Session& session);

  // The first process holds the lease; the others are its children.
  void note_holders(const std::string& entry, const std::vector<int>& processes);
  void kill_holders(bool with_children);
  [[nodiscard]] std::vector<std::string> sanitizer_reports() const;
  [[nodiscard]] std::vector<reports::Finding> traced() const;

 private:
  struct Holder {
    std::string entry;  // Empty for a holder's child.
    int process;
    bool alive = true;
  };

  [[nodiscard]] os::Command command_for(std::size_t play) const;
  [[nodiscard]] std::vector<int> processes_of(const Session& session) const;
  std::size_t count_lasting_processes(const Session& session);
  [[nodiscard]] std::size_t count_own_files() const;
  [[nodiscard]] std::size_t count_lasting_zombies(const Session& session) const;
  void wait_for_orphans(Session& session);
  void note_event(const Witnessed& seen);

  const Scenario& scenario_;
  const Subject& subject_;
  const DriveOptions& options_;
  Witness witness_;
  FileWatch watch_;
  os::Descriptor log_;
  Review trace_review_;
  std::optional<Monitor> monitor_;
  std::deque<Session> sessions_;
  std::vector<Holder> holders_;
  std::set<int> orphans_;
  std::set<Path> delivered_;
  bool fault_has_fired_ = false;
  bool hang_has_fired_ = false;
};

}  // namespace swapgate::harness
