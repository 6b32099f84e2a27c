#pragma once

#include "tools/trace/event_checks.hpp"

namespace swapgate::harness {

// Serves the agents in any number of processes, and keeps track of their images.
class Monitor {
 public:
  // The folder has the agent.
  Monitor(const Path& programs, Review& review);

  // What a command needs on top of this environment, to be traced with all its children.
  [[nodiscard]] std::vector<std::string> environment() const;
  // Readable when there is something to serve.
  void watch_in(os::WaitSet& waits) const;
  void serve();

  [[nodiscard]] bool has_seen_a_process() const { return has_seen_a_process_; }
  [[nodiscard]] std::size_t unloads() const { return unloads_; }
  [[nodiscard]] const std::set<std::string>& closed_names() const { return closed_; }
  [[nodiscard]] std::size_t reopens() const { return reopens_; }
  [[nodiscard]] std::size_t unguarded() const { return unguarded_; }
  // Those that have loaded something, and still run.
  [[nodiscard]] std::size_t count_running() const;

 private:
  trace_reply on_event(TracedProcess& process, const trace_event& event);
  void on_opening(TracedProcess& process, const trace_event& event);
  void on_loaded(TracedProcess& process, const trace_event& event);
  trace_reply on_unloaded(TracedProcess& process, const trace_event& event);
  void count_close(const TracedImage& image);
  void on_closed(TracedProcess& process, const trace_event& event);
  void note_writes();
  void forget_ended();

  Path programs_;
  std::string socket_name_;
  os::OwnedHandle listener_;
  os::OwnedHandle writes_;
  std::vector<os::OwnedHandle> callers_;
  EventChecks checks_;
  std::map<int, TracedProcess> processes_;
  std::map<std::uint64_t, TracedProcess> states_at_fork_;
  std::uint64_t forks_ = 0;
  bool has_seen_a_process_ = false;
  std::size_t unloads_ = 0;
  std::set<std::string> closed_;
  std::size_t reopens_ = 0;
  std::size_t unguarded_ = 0;
};

}  // namespace swapgate::harness
