#pragma once

#include "tools/trace/event_checks.hpp"
#include "tools/trace/image_store.hpp"

namespace swapgate::harness {

// Serves the agents in any number of processes, and keeps track of their images.
class Monitor {
 public:
  // The folder has the agent.
  Monitor(Path programs, Review& review);

  // What a command needs on top of this environment, to be traced with all its children.
  [[nodiscard]] std::vector<std::string> environment() const;
  // For a keeper, once the process that has this object has died.
  void remove_files() const { [[maybe_unused]] const auto removed = os::remove_tree(folder_.path()); }
  // Readable when there is something to serve.
  void watch_in(os::WaitSet& waits) const;
  void serve();

  // From now on, it takes the stack of a thread that stays long in a load or an unload.
  void look_for_holdups() { wants_holdups_ = true; }
  // Takes those stacks now, before the processes are ended.
  void note_holdups(std::chrono::milliseconds least_time = {});
  [[nodiscard]] std::string mishaps() const { return checks_.mishaps(); }

  // conclusion.cpp
  // Adds what was checked, and what could not be, once the traced processes have ended.
  void conclude();

 private:
  // What has been seen, over all processes.
  struct Tally {
    bool has_seen_a_process = false;
    bool has_reloaded_own_module = false;
    std::size_t closes = 0;
    std::size_t reloads = 0;
    std::size_t unguarded = 0;
    std::set<std::string> own_modules;
    std::set<std::string> closed;
    std::set<std::string> reloaded;
  };

  [[nodiscard]] Path receipt() const { return folder_.path() / "all-heard"; }
  // False if its event has yet to come.
  bool answer(const os::OwnedHandle& connection);
  trace_reply on_event(TracedProcess& process, const trace_event& event);
  void on_ready(TracedProcess& process, std::uint64_t ledger);
  void on_forked(TracedProcess& process, std::uint64_t state);
  void note_loader_call(TracedProcess& process, std::uint64_t thread, os::AddressRange image);
  void end_loader_call(TracedProcess& process, std::uint64_t thread);
  void note_writes();
  void forget_ended();

  // image_events.cpp
  void on_opening(TracedProcess& process, const trace_event& event);
  void on_loaded(TracedProcess& process, const trace_event& event);
  std::optional<TracedImage> read_image(const TracedProcess& process, const trace_event& event);
  void on_close_begins(TracedProcess& process, const trace_event& event);
  trace_reply on_closing(TracedProcess& process, const trace_event& event);
  trace_reply on_unloaded(TracedProcess& process, const trace_event& event);
  trace_reply on_closed(TracedProcess& process, const trace_event& event);
  void count_close(const TracedProcess& process, const TracedImage& image);
  void count_reload(const TracedImage& image);

  Path programs_;
  Review& review_;
  TemporaryFolder folder_;
  ImageStore store_{folder_.path()};
  std::string socket_name_;
  os::OwnedHandle listener_;
  os::OwnedHandle writes_;
  os::OwnedHandle timer_;
  bool wants_holdups_ = false;
  bool is_timer_set_ = false;
  std::vector<os::OwnedHandle> connections_;
  EventChecks checks_;
  std::map<int, TracedProcess> processes_;
  std::map<std::uint64_t, TracedProcess> states_at_fork_;
  std::uint64_t forks_ = 0;
  Tally tally_;
};

Caller caller_of(const trace_event& event);
// Null if no loaded image has that bias.
TracedImage* image_based_at(TracedProcess& process, std::uint64_t bias);

}  // namespace swapgate::harness
