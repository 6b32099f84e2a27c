#pragma once

#include <cstdio>
#include <mutex>

#include "reloader/session_file.hpp"
#include "runtime/blackboard.hpp"

namespace swapgate {

// A host's side of swapgate::recorded. It records or replays if the environment asks for that. One to a process.
class Session {
 public:
  explicit Session(Blackboard::Page& page);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // On the frame thread, before each frame.
  void begin_frame();
  // From any thread. With `keeps_size`, a recorded reply of another size does not count.
  void pass(const Caller& caller, std::string_view name, std::string& reply, bool keeps_size);

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  void write(const std::string& lines);
  [[nodiscard]] std::pair<const Recording::Reply*, bool> find(const std::string& name, bool takes_a_turn);

  Blackboard::Page& page_;
  std::mutex mutex_;
  std::uint64_t frame_ = 0;
  std::unique_ptr<std::FILE, Close> file_;
  std::string start_lines_;  // They wait for the first frame, since a start that fails must not end the recording.
  std::optional<Recording> replayed_;
  std::map<std::string, std::size_t> turns_;  // How often each name was asked for in this frame.
};

}  // namespace swapgate
