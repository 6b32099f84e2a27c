#include "tools/game/hosted_game.hpp"

#include <algorithm>

#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "targets/linux/processes.hpp"
#include "tools/game/fields.hpp"

namespace swapgate::harness {

namespace {

// The game is played hundreds of times, so its output is shown only with a failure. A sanitizer's report must be one.
Supervisor quiet_supervisor(SupervisorOptions options, const Path& log) {
  options.host_log = log;
  write_bytes(log, "");
  for (const char* variable : {"UBSAN_OPTIONS", "TSAN_OPTIONS"})
    options.host_environment.push_back(extended(variable, "halt_on_error=1"));
  return must(Supervisor::create(std::move(options)));
}

}  // namespace

HostedGame::HostedGame(SupervisorOptions options, Path module)
    : supervisor_(quiet_supervisor(std::move(options), log_file())), module_(std::move(module)) {
  require(supervisor_.reload(module_), "the start");
}

void HostedGame::step(std::uint64_t frames) { require(supervisor_.step(frames), "a frame"); }

void HostedGame::swap_for_itself() {
  require(supervisor_.reload(module_), "the swap");
  has_swapped_ = true;
}

std::string HostedGame::dump() {
  require(supervisor_.checkpoint(), "a checkpoint");
  const auto snapshot = supervisor_.last_checkpoint();
  return {reinterpret_cast<const char*>(snapshot->bytes.data()), snapshot->bytes.size()};
}

Fields HostedGame::fields_in(const std::string& dump) const { return fields_of(parse_checkpoint(dump)); }

std::vector<std::string> HostedGame::take_calls() {
  std::ranges::sort(job_calls_);
  std::ranges::move(std::exchange(job_calls_, {}), std::back_inserter(calls_));
  return std::exchange(calls_, {});
}

std::vector<std::string> HostedGame::journal(Reason reason) const {
  std::vector<std::string> lines;
  for (const Notice& notice : notices_) {
    if (notice.reason == reason && (notice.topic == Topic::journal || notice.topic == Topic::log))
      lines.push_back(notice.text);
  }
  return lines;
}

void HostedGame::take(const Notice& notice) {
  if (notice.reason == Reason::frame_call) {
    calls_.push_back(notice.text);
  } else if (notice.reason == Reason::job_call) {
    job_calls_.push_back(notice.text);
  } else if (notice.topic != Topic::log || notice.reason == Reason::state_changed) {
    notices_.push_back(notice);
  }
}

// The supervisor's watchdog sees to it that every request is answered.
Outcome HostedGame::await(Ticket ticket) {
  for (std::optional<Outcome> outcome;;) {
    for (const Event& event : supervisor_.wait(std::chrono::hours(1))) {
      if (const auto* notice = std::get_if<Notice>(&event)) take(*notice);
      if (const auto* answer = std::get_if<Answer>(&event); answer != nullptr && answer->ticket == ticket) {
        outcome = answer->outcome;
      }
    }
    const auto crash = std::ranges::find(notices_, Topic::crash, &Notice::topic);
    if (crash != notices_.end()) throw GameFailed(with_output(crash->text, log_file()));

    if (outcome) return *outcome;
  }
}

void HostedGame::require(Ticket ticket, std::string_view what) {
  if (const Outcome outcome = await(ticket); !outcome.ok())
    throw GameFailed(concat(what, " failed: ", explain(outcome)));
}

std::string HostedGame::explain(const Outcome& failure) const { return with_output(describe(failure), log_file()); }

std::string describe(const Outcome& outcome) {
  return concat(name_of(outcome.verdict), " at ", name_of(outcome.step), ": ", outcome.cause);
}

}  // namespace swapgate::harness
