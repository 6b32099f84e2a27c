#include "targets/linux/activity.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "system/text.hpp"
#include "targets/linux/agent/bare_calls.h"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {
namespace {

using namespace std::chrono_literals;

// The fields after the program's name, which may hold anything. The first is the state.
std::vector<std::string> stat_fields(const std::string& stat) {
  return split(std::string_view(stat).substr(stat.rfind(')') + 1));
}

std::uint64_t hex_value(std::string_view word) {
  return parse_number<std::uint64_t>(word.substr(word.starts_with("0x") ? 2 : 0), 16).value_or(0);
}

// The file reads: number, address, operation, value, timeout, ...
bool waits_for_ever(int process, const std::string& thread) {
  const std::vector<std::string> call = split(read_proc(process, concat("task/", thread, "/syscall")));
  if (call.size() < 5 || parse_number<int>(call[0]) != SYS_futex || hex_value(call[4]) != 0) return false;
  const std::uint64_t operation = hex_value(call[2]) & ~std::uint64_t{FUTEX_CLOCK_REALTIME};
  return operation == FUTEX_WAIT_PRIVATE || operation == FUTEX_WAIT_BITSET_PRIVATE;
}

bool is_ending(int process, const std::string& thread) {
  constexpr std::size_t flags = 6;
  constexpr std::size_t pending_signals = 28;
  constexpr std::uint64_t exiting_or_signalled = 0x404;  // The kernel's PF_EXITING and PF_SIGNALED.
  const std::vector<std::string> stat = stat_fields(read_proc(process, concat("task/", thread, "/stat")));
  if (stat.size() <= pending_signals) return true;
  const auto field = [&](std::size_t index) { return parse_number<std::uint64_t>(stat[index]).value_or(0); };
  return (field(flags) & exiting_or_signalled) != 0 || (field(pending_signals) >> (SIGKILL - 1) & 1U) != 0;
}

void add_process(int process, ProcessActivity& activity) {
  constexpr std::size_t minor_faults = 7;
  constexpr std::size_t major_faults = 9;
  constexpr std::size_t user_ticks = 11;
  constexpr std::size_t system_ticks = 12;
  const std::vector<std::string> stat = stat_fields(read_proc(process, "stat"));
  if (stat.size() <= system_ticks) return;
  const auto field = [&](std::size_t index) { return parse_number<std::int64_t>(stat[index]).value_or(0); };
  ++activity.processes;
  activity.processor_time += 1000ms * (field(user_ticks) + field(system_ticks)) / ::sysconf(_SC_CLK_TCK);
  const std::string transfers = read_proc(process, "io");
  activity.effects += static_cast<std::uint64_t>(field(minor_faults) + field(major_faults)) +
                      number_after(transfers, "rchar:") + number_after(transfers, "wchar:");
  const std::string status = read_proc(process, "status");
  activity.has_alarm |=
      has_handler(status, SIGALRM) || has_handler(status, SIGVTALRM) || !read_proc(process, "timers").empty();
  for (const std::string& thread : list_proc(process, "task")) {
    const std::string own_stat = read_proc(process, concat("task/", thread, "/stat"));
    if (contains(own_stat, "(" AGENT_THREAD_NAME ")")) continue;
    const std::vector<std::string> own = stat_fields(own_stat);
    ++activity.threads;
    activity.is_working |= !own.empty() && (own.front() == "R" || own.front() == "D");
    activity.is_deadlocked = activity.is_deadlocked && waits_for_ever(process, thread);
  }
}

}  // namespace

ProcessActivity activity_of(const std::vector<int>& processes) {
  ProcessActivity activity{.is_deadlocked = true};
  for (const int process : processes) add_process(process, activity);
  activity.is_deadlocked &= activity.threads > 0;
  return activity;
}

// Its first thread may have ended before the others.
bool is_still_running(int process) {
  const auto ends = [&](const std::string& thread) { return is_ending(process, thread); };
  return !ends(concat(process)) || !std::ranges::all_of(list_proc(process, "task"), ends);
}

std::size_t last_core_of(int process) {
  constexpr std::size_t core = 36;
  const std::vector<std::string> stat = stat_fields(read_proc(process, "stat"));
  return stat.size() > core ? parse_number<std::size_t>(stat[core]).value_or(0) : 0;
}

bool has_handler(std::string_view status, int signal) {
  return (number_after(status, "SigCgt:", 16) >> (signal - 1) & 1U) != 0;
}

void OwnClock::advance(const ProcessActivity& activity) {
  const auto now = std::chrono::steady_clock::now();
  // A long gap means that the harness itself was held up.
  const auto passed = std::min(std::chrono::round<std::chrono::milliseconds>(now - last_look_), 500ms);
  const auto computed = std::max(activity.processor_time, last_processor_time_) - last_processor_time_;
  elapsed_ += activity.is_working ? std::min(passed, computed) : passed;
  last_look_ = now;
  last_processor_time_ = activity.processor_time;
}

bool ends_within(int process, std::chrono::milliseconds patience) {
  for (OwnClock clock; clock.elapsed() < patience; clock.advance(activity_of({process}))) {
    if (wait_for_end(process, 100ms)) return true;
  }
  return false;
}

}  // namespace swapgate::harness
