// A supervisor with the counter module, used one request at a time.
#pragma once

#include <csignal>
#include <map>

#include "scratch.hpp"
#include "swapgate/supervisor.hpp"

namespace swapgate::testing {

class Client {
 public:
  static SupervisorOptions options_in(const Scratch& scratch) {
    return {.host = TEST_HOST,
            .host_arguments = {"--orders", scratch.path()},
            .store = scratch / "store",
            .checkpoint_limit_bytes = 1U << 20U,
            .hang_deadline = std::chrono::seconds(60),
            .start_paused = true};
  }

  explicit Client(SupervisorOptions options) : supervisor(Supervisor::create(std::move(options)).value()) {}

  Outcome await(Ticket ticket) {
    while (!answers_.contains(ticket)) {
      for (Event& event : supervisor.wait(std::chrono::hours(1))) {
        if (auto* answer = std::get_if<Answer>(&event)) answers_[answer->ticket] = std::move(answer->outcome);
        if (auto* recovery = std::get_if<Recovery>(&event)) recoveries.push_back(std::move(*recovery));
        if (auto* notice = std::get_if<Notice>(&event); notice != nullptr && notice->topic == Topic::log)
          log += (last_log = notice->text) + "\n";
      }
    }
    return answers_[ticket];
  }

  // What the game logs in its next frame, after a recovery if it comes to one. Empty if nothing runs.
  std::string next_frame() {
    last_log.clear();
    while (await(supervisor.step(1)).verdict == Verdict::host_failed) last_log.clear();
    return last_log;
  }

  void kill_host(int signal = SIGKILL) const {
    if (const auto host = supervisor.host_process()) ::kill(*host, signal);
  }

  Supervisor supervisor;
  std::string log;
  std::string last_log;
  std::vector<Recovery> recoveries;

 private:
  std::map<Ticket, Outcome> answers_;
};

}  // namespace swapgate::testing
