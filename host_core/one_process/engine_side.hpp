#pragma once

#include <set>

#include "one_process/helper.hpp"
#include "reloader/event_queue.hpp"
#include "reloader/reloader.hpp"
#include "support/os/mutex.hpp"
#include "support/os/process.hpp"

namespace swapgate::one_process {

// The reloader in the engine's own process. It obeys the helper as a host obeys its supervisor, but outlasts each play.
class EngineSide {
 public:
  struct Link {
    os::Child helper;
    os::OwnedHandle orders;
    os::OwnedHandle control;
    Blackboard blackboard;
  };

  // Starts the helper, and waits until that is ready.
  static Result<Link> start_helper(const HelperOptions& options);

  EngineSide(Link link, RuntimeOptions options, bool prints);

  // reloader.h says what these do.
  void poll();
  swg_status frame();
  std::uint64_t request(std::string_view verb, const char* library);
  void cancel_build() { order(0, verbs::cancel); }
  EventQueue& events() { return events_; }
  // False if a job of the module runs on: then this object must be left to it.
  [[nodiscard]] bool end();

 private:
  bool order(std::uint64_t number, std::string_view text);
  void listen();
  void lose_helper(const Error& error);
  void obey(const control::Message& request);
  void hear(const control::Message& report);
  void tell(const Notice& notice);
  void send(const control::Message& message);

  Link link_;
  EventQueue events_;
  Reloader reloader_;
  std::uint64_t requests_ = 0;
  bool has_begun_ = false;
  std::atomic<bool> closing_ = false;
  os::Mutex mutex_;  // Guards the next two.
  std::set<std::uint64_t> unanswered_;
  bool is_helper_lost_ = false;
  std::string long_text_;  // The listener's own.
  std::jthread listener_;
};

}  // namespace swapgate::one_process
