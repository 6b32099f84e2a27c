// The one life cycle of a game in a process. It knows nothing of who asks, or how: a Host, a ShippedGame and
// reloader.h are fronts of it.
#pragma once

#include <deque>
#include <thread>

#include "reloader/task_queue.hpp"
#include "runtime/runtime.hpp"
#include "swapgate/host.hpp"

namespace swapgate {

// Puts each request on the right thread. The engine's own thread runs the frames and whatever needs the state; a
// background thread loads, unloads and passes answers on.
class Reloader {
 public:
  // Gets a request's one outcome, on the frame thread or on the background thread.
  using Done = std::function<void(const Outcome&)>;

  enum class Threads : std::uint8_t {
    load_in_background,
    load_on_frame_thread,
    frame_thread_only,
  };

  Reloader(RuntimeOptions options, Blackboard& blackboard, Loader loader, Threads threads);
  Reloader(const Reloader&) = delete;
  Reloader& operator=(const Reloader&) = delete;
  // Only after `end` has succeeded.
  ~Reloader();

  // Requests, from any thread.

  // Loads a module and makes its instance. A swap takes the running state; the other origins take the blackboard's
  // newest checkpoint, if it has one. The outcome comes after the unload of whatever is left over, so that a crash in
  // a static destructor is part of it.
  void activate(ModuleFile file, Origin origin, Done done);
  // For a process that outlasts its plays: a fresh instance, in place of any that runs.
  void restart(ModuleFile file, Done done);
  // For the same: cancels the swaps that were asked for so far, and destroys the instance.
  void end_play(Done done);
  void checkpoint(Done done);
  // The same, but `done` is called in the background, so that it adds nothing to the stall.
  void checkpoint_before_swap(Done done);
  void ask(std::string extension, std::string request, Done done);
  void step(std::uint64_t frames, Done done);
  // A pause cancels the steps that have yet to finish.
  void set_playing(bool plays, Done done);
  // From now on nothing is committed.
  void cancel_swaps() { runtime_.cancel_swaps(); }
  // The same, and the turn is `stop`.
  void stop();

  // For the frame thread. Host says what these three do.

  Turn boundary(std::chrono::milliseconds patience);
  // After a failure the state cannot be trusted.
  Outcome frame();
  void pace();
  // The first half of `boundary`, which never waits, and the second.
  void run_frame_tasks();
  [[nodiscard]] Turn turn() const;
  // Destroys the instance before anything can save its state.
  void abandon_play(Done done);
  // Finishes what is under way, and destroys the instance. No request may come any more. False if a job of the module
  // runs on: then this object must be left to it.
  [[nodiscard]] bool end();

 private:
  using Clock = std::chrono::steady_clock;

  struct Steps {
    std::uint64_t frames_left;
    Done done;
  };

  void serve_frame_tasks(std::chrono::milliseconds patience);
  void serve_background();
  void load(const ModuleFile& file, Origin origin, Done done);
  Handover hand_over(Module candidate, Origin origin);
  void leave_to_conclude(Handover handover, Done done);
  void stop_instance(Done done);
  void conclude(Handover handover, const Done& done);

  Blackboard& blackboard_;
  Clock::duration frame_period_;
  Runtime runtime_;
  TaskQueue frame_tasks_;
  TaskQueue own_tasks_;
  TaskQueue& background_tasks_;  // One of those two, as is the next.
  TaskQueue& loader_tasks_;
  std::atomic<int> modules_in_transit_ = 0;
  std::atomic<bool> stopping_ = false;
  bool background_done_ = false;

  // The frame thread's own.
  bool started_ = false;
  bool has_run_ = false;
  bool has_served_ = false;  // A request, since the last frame.
  bool playing_ = false;
  std::deque<Steps> steps_;
  Clock::time_point next_frame_;

  std::jthread background_;
};

}  // namespace swapgate
