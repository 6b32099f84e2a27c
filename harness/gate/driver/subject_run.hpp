#pragma once

#include <deque>
#include <functional>

#include "gate/driver/driver.hpp"
#include "gate/driver/file_census.hpp"
#include "gate/driver/file_watch.hpp"
#include "gate/driver/process_census.hpp"
#include "gate/driver/witness.hpp"
#include "subjects/hang_detector.hpp"

namespace swapgate::harness {

// The subject is gone or silent, and the timeline says so. The scenario cannot go on.
struct SubjectLost : std::exception {};

// The subject's processes in one scenario: starts them, waits for them and records what they do.
class SubjectRun {
 public:
  enum class Until : std::uint8_t { answered, witnessed };

  SubjectRun(const Scenario& scenario, const Subject& subject, const Target& target, const DriveOptions& options);
  SubjectRun(const SubjectRun&) = delete;
  SubjectRun& operator=(const SubjectRun&) = delete;
  // Ends every process that is left.
  ~SubjectRun();

  // Launched and greeted.
  Session& session(std::size_t play);
  std::deque<Session>& sessions() { return sessions_; }
  [[nodiscard]] Path workspace() const { return options_.folder / "work"; }
  [[nodiscard]] Path store() const { return workspace() / subject_.store; }
  Witness& witness() { return witness_; }
  ProcessCensus& processes() { return processes_; }
  FileCensus& files() { return files_; }

  // Records whatever has happened.
  void pump();
  // Throws SubjectLost if the condition does not come to hold.
  void wait(Session& session, Until kind, std::string_view what, const std::function<bool()>& is_over);
  // This is called, once, if the subject then spends a second of its own time on one request. Empty takes it back.
  void when_kept_waiting(std::function<void()> relent) { relent_ = std::move(relent); }
  // From here on the scenario mostly waits, and others may have its core.
  void go_idle();
  void sample(Session& session, Sampled::Moment moment);
  void kill_subject(Session& session);
  void shut_down(Session& session);

  // The subject's output, and the logs of its sanitizers.
  [[nodiscard]] std::string logs() const;
  [[nodiscard]] std::vector<reports::Finding> traced() const;

 private:
  [[nodiscard]] Path temporary_folder() const { return options_.folder / "temporary"; }
  [[nodiscard]] os::Command command_for(std::size_t play) const;
  [[nodiscard]] std::string describe_ending(const os::Exit& exit) const;
  void note_event(const Witnessed& seen);
  [[nodiscard]] HangDetector::Circumstances circumstances_of(const Session& session) const;
  void check_for_hang(Session& session, HangDetector& detector, std::string_view what);
  void sample_usage(Session& session, Sampled& sample, const std::vector<int>& processes, MemoryMaps& maps);

  const Scenario& scenario_;
  const Subject& subject_;
  const Target& target_;
  const DriveOptions& options_;
  Witness witness_;
  FileWatch watch_;
  os::OwnedHandle log_;
  std::unique_ptr<Observer> observer_;
  std::deque<Session> sessions_;
  ProcessCensus processes_{sessions_, target_};
  FileCensus files_;
  std::size_t file_samples_left_;
  bool plants_a_hang_;
  std::chrono::milliseconds slowest_answer_{0};
  std::function<void()> relent_;
  bool is_overwritten_ = false;  // The specimen can witness no more.
  bool has_fault_fired_ = false;
  bool has_hang_fired_ = false;
  bool is_idle_ = false;
};

}  // namespace swapgate::harness
