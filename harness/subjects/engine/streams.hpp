#pragma once

#include "support/os/process.hpp"

namespace swapgate::harness {

// An engine's stdin, stdout and stderr.
class EngineStreams {
 public:
  enum class Use : std::uint8_t {
    logged,    // The end of both outputs is kept. Its input stays open.
    compared,  // All of stdout is kept. Its input is empty, unless lines are sent to it.
    shown,     // Both outputs are this process's own.
  };

  EngineStreams(Use use, bool gets_lines);

  void connect(os::Command& engine) const;
  // For a command that acts on the engine.
  [[nodiscard]] os::Handle log_handle() const { return log_pipe_.theirs.get(); }
  // It is dropped if the engine has long stopped reading.
  void send_line(const std::string& line) const;
  // Returns what is new in the log. Throws if there is too much to compare.
  std::string drain();

  [[nodiscard]] const std::string& log() const { return log_; }
  void clear_log() { log_.clear(); }
  [[nodiscard]] const std::string& output() const { return output_; }

 private:
  Use use_;
  os::Ends input_pipe_;
  os::Ends output_pipe_;
  os::Ends log_pipe_;
  std::string output_;
  std::string log_;
};

}  // namespace swapgate::harness
