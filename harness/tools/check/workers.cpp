#include "tools/check/workers.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>

#include "targets/linux/processes.hpp"
#include "tools/game/game.hpp"

namespace swapgate::harness {

Workers::Workers(std::uint64_t count)
    : is_count_given_(count != 0),
      count_(count != 0 ? count : usable_cores()),
      display_([this](const std::stop_token& stop) { show_progress(stop); }) {}

void Workers::fit_to(std::size_t state_bytes) {
  constexpr std::size_t budget_bytes = std::size_t{256} << 20U;
  constexpr std::size_t copies_in_a_run = 10;  // With those of the supervisor and of a rehearsal.
  if (!is_count_given_) count_ = std::clamp<std::size_t>(budget_bytes / (copies_in_a_run * state_bytes + 1), 1, count_);
}

void Workers::play(std::string part, std::size_t runs, const std::function<void(std::size_t)>& run) {
  {
    const std::scoped_lock lock(mutex_);
    part_ = std::move(part);
    runs_ = runs;
    runs_ended_ = 0;
  }
  std::vector<std::exception_ptr> failures(runs);
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t number = next++; number < runs; number = next++) {
      try {
        throw_if_interrupted();
        run(number);
      } catch (...) {
        failures[number] = std::current_exception();
        next = runs;
      }
      ++runs_ended_;
    }
  };
  {
    std::vector<std::jthread> others;
    while (others.size() + 1 < std::min(count_, runs)) others.emplace_back(work);
    work();
  }
  throw_if_interrupted();
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

// A terminal has one line, which goes at the end. A log gets a line now and then.
void Workers::show_progress(const std::stop_token& stop) {
  using namespace std::chrono_literals;
  const bool is_terminal = ::isatty(STDERR_FILENO) != 0 && std::getenv("CI") == nullptr;
  const auto start = std::chrono::steady_clock::now();
  const std::chrono::milliseconds period = is_terminal ? 250ms : 15s;
  std::condition_variable_any sleeper;
  std::unique_lock lock(mutex_);
  bool has_shown = false;
  for (std::chrono::milliseconds pause = is_terminal ? period : 2s;
       !sleeper.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); }); pause = period) {
    const std::string line = fmt::format("{}: {} of {} runs; {} frames in {} s", part_, runs_ended_.load(), runs_,
                                         frames_.load(), (std::chrono::steady_clock::now() - start) / 1s);
    std::fputs((is_terminal ? "\r" + line + "\x1b[K" : line + "\n").c_str(), stderr);
    has_shown = true;
  }
  if (is_terminal && has_shown) std::fputs("\r\x1b[K", stderr);
}

}  // namespace swapgate::harness
