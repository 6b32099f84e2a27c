#include "subjects/engine/requests.hpp"

#include "system/text.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {

os::Child EngineRequests::start(const std::string& command, int host) const {
  const int engine = processes_.engine_above(host);
  const std::string script =
      replace_all(replace_all(command, "{pid}", concat(engine)), "{module}", quote(module_.native()));
  return must(
      os::Child::spawn_tree({.arguments = {"sh", "-c", script}, .output = streams_.log_handle()}, os::Handle::none));
}

void EngineRequests::ask_for_reload(int host) {
  if (const int signal = options_.signal_number()) processes_.signal(processes_.engine_above(host), signal);
  if (!options_.reload_input.empty())
    streams_.send_line(replace_all(options_.reload_input, "{module}", module_.native()));
  if (!options_.reload_command.empty()) reloading_.emplace(start(options_.reload_command, host));
  last_asked_ = std::chrono::steady_clock::now();
}

void EngineRequests::keep_asking(int host) {
  const auto now = std::chrono::steady_clock::now();
  if (!reloading_) return;
  if (is_asking()) last_asked_ = now;
  if (now - last_asked_ < std::chrono::milliseconds(700)) return;
  reloading_.emplace(start(options_.reload_command, host));
  last_asked_ = now;
}

void EngineRequests::keep_exercising(int host, std::chrono::steady_clock::time_point last_call) {
  using namespace std::chrono_literals;
  const auto now = std::chrono::steady_clock::now();
  const bool is_due = now - last_exercise_ > (last_call > last_exercise_ ? 3ms : 30ms);
  if (!is_due || (exercising_ && !exercising_->poll()) || processes_.all().empty()) return;

  last_exercise_ = now;
  if (!options_.exercise_input.empty())
    streams_.send_line(replace_all(options_.exercise_input, "{module}", module_.native()));
  if (!options_.exercise_command.empty()) exercising_.emplace(start(options_.exercise_command, host));
}

}  // namespace swapgate::harness
