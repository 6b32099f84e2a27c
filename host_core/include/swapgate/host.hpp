// The host process: a runtime that takes its orders from a supervisor. The engine keeps its own frame loop:
//
//   auto host = swapgate::Host::connect(options);
//   for (Turn turn; (turn = host->boundary(patience)) != Turn::stop;) {
//     if (turn == Turn::run) host->frame();
//   }
#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include "swapgate/runtime.hpp"

namespace swapgate {

// The host keeps a copy.
struct HostOptions {
  std::vector<Extension> extensions;
  double frame_seconds = 1.0 / 60;
  // For modules whose static constructors have side effects. The frame then waits for the loader.
  bool load_on_frame_thread = false;
};

// What the engine's loop should do next.
enum class Turn : std::uint8_t {
  run,   // Call frame.
  idle,  // Paused, not started yet, or a rehearsal. Open no window before the first `run`.
  stop,
};

// One to a process. The thread that connects it is the frame thread, and makes all its other calls.
class Host {
 public:
  // Fails unless a supervisor started this process.
  static Result<Host> connect(HostOptions options);

  Host(Host&&) noexcept;
  Host& operator=(Host&&) = delete;
  // Ends play. If no stop was asked for and the process then exits with 0, the supervisor reports that the game quit.
  ~Host();

  // Serves requests between two frames. With no frame to run it waits up to `patience` for one. While playing with
  // no request pending it makes no system call and no allocation.
  Turn boundary(std::chrono::milliseconds patience);
  // Runs the module's frame and callbacks. If the module reports a failure, the process ends and is recovered.
  void frame();
  // Sleeps until the next frame is due, and wakes early for a request. Steps are not paced.
  void pace();
  // Sends a notice under Topic::command. An Editor obeys "reload" and "restart".
  void tell_editor(std::string_view command);

 private:
  class Connection;
  explicit Host(std::unique_ptr<Connection> connection);

  std::unique_ptr<Connection> connection_;
};

// A whole `main` for a host with no window. It returns the exit status.
int run_headless_host(HostOptions options);

}  // namespace swapgate
