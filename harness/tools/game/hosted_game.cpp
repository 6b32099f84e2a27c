#include "tools/game/hosted_game.hpp"

#include <algorithm>

#include "state/checkpoint_format.hpp"
#include "support/digest.hpp"
#include "system/text.hpp"
#include "tools/game/checkpoints.hpp"

namespace swapgate::harness {

SupervisorOptions HostedGame::with_own_output(SupervisorOptions options) const {
  options.host_log = output_.errors_file();
  options.host_stdout = output_.output_file();
  options.keeps_spare_host = false;  // Its start would print among the game's output.
  std::ranges::move(halting_sanitizers(), std::back_inserter(options.host_environment));
  return options;
}

std::uint64_t HostedGame::digest_of_dump(std::string_view dump) const {
  const std::string_view after_frame = dump.substr(2 * checkpoint_format::word_bytes);
  return swapgate::digest_of(after_frame.data(), after_frame.size());
}

std::optional<Difference> HostedGame::compare_dumps(std::string_view expected, std::string_view actual,
                                                    const Tolerance& tolerance) const {
  return compare_checkpoints(expected, actual, tolerance);
}

std::vector<std::string> HostedGame::take_calls() {
  std::ranges::sort(job_calls_);
  std::ranges::move(std::exchange(job_calls_, {}), std::back_inserter(calls_));
  return std::exchange(calls_, {});
}

std::vector<std::string> HostedGame::take_output() {
  output_.look_for_reports();
  return split(output_.take_output(), "\r\n");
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
  if (notice.topic == Topic::crash || notice.topic == Topic::quit) {
    throw_if_interrupted();  // Ctrl-C reaches the host too.
    throw GameFailed(output_.explain(notice.text));
  }
  if (notice.reason == Reason::frame_call) {
    calls_.push_back(notice.text);
    has_run_jobs_ |= notice.text == "job_start";
  } else if (notice.reason == Reason::job_call) {
    job_calls_.push_back(notice.text);
    has_run_jobs_ = true;
  } else if (notice.topic != Topic::log || notice.reason == Reason::state_changed) {
    const auto is_same = [&](const Notice& each) { return each.reason == notice.reason && each.text == notice.text; };
    if (notice.topic == Topic::resident || std::ranges::none_of(notices_, is_same)) notices_.push_back(notice);
  }
}

void HostedGame::require(const Outcome& outcome, std::string_view what) {
  if (outcome.ok()) return;
  throw_if_interrupted();
  throw GameFailed(concat(what, " failed: ", explain(outcome)));
}

void HostedGame::conclude_swap(const Outcome& outcome) {
  has_swapped_ = outcome.ok();
  const bool is_full = outcome.code == Failure::host_spoilt && contains(outcome.cause, "too many");
  if (!is_full) require(outcome, "the swap");
}

std::string HostedGame::explain(const Outcome& failure) const { return output_.explain(describe(failure)); }

std::string describe(const Outcome& outcome) {
  return concat(name_of(outcome.verdict), " at ", name_of(outcome.step), ": ", outcome.cause);
}

}  // namespace swapgate::harness
