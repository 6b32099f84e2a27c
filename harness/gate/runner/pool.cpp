#include "gate/runner/pool.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <list>

#include "support/os/interception.hpp"
#include "swapgate/reports/writers.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A worker writes this when it goes idle, and at the end its result as JSON.
constexpr std::string_view idle_mark = " ";
constexpr std::size_t workers_limit = 48;  // Each has an inotify instance, of which a user gets 128.

struct Worker {
  Scenario scenario;
  os::Child process;
  os::OwnedHandle channel;
  Clock::time_point deadline;
  std::string output;
  bool overdue = false;

  [[nodiscard]] bool uses_a_core() const { return output.empty(); }
};

// Every single wait has a deadline of its own; this one catches a harness that is stuck.
Clock::duration deadline_for(const Scenario& scenario) { return 5min + (scenario.actions.size() * 1min); }

[[noreturn]] void work(const Scenario& scenario, const CaseContext& context, int parent, os::Handle channel) {
  ::prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (::getppid() != parent) ::_exit(1);
  own_descendants();
  const auto tell = [&](std::string_view text) {
    [[maybe_unused]] const auto sent = os::send(channel, text, os::Blocking::yes);
  };
  const CaseOutcome outcome = run_case(scenario, scenario.id, context, {.on_idle = [&] { tell(idle_mark); }});
  tell(reports::to_json({.cases = {outcome.result}}));
  ::_exit(0);
}

Worker start(Scenario scenario, const CaseContext& context) {
  os::Ends channel = must(os::stream_channel());
  const int parent = ::getpid();
  const int process = ::fork();
  if (process < 0) must<void>(os::failure("start", "a worker"));
  if (process == 0) work(scenario, context, parent, channel.theirs.get());
  const auto deadline = Clock::now() + deadline_for(scenario);
  return {std::move(scenario), must(os::Child::adopt(process)), std::move(channel.ours), deadline};
}

// True once the worker has ended.
bool read_from(Worker& worker) {
  if (Clock::now() > worker.deadline && !std::exchange(worker.overdue, true)) ::kill(worker.process.id(), SIGTERM);
  std::array<char, 16384> chunk;
  while (const auto size = must(os::receive(worker.channel.get(), chunk, os::Blocking::no))) {
    if (*size == 0) return true;
    worker.output.append(chunk.data(), *size);
  }
  return false;
}

reports::CaseResult result_of(Worker& worker) {
  const os::Exit exit = worker.process.wait();
  if (exit.succeeded()) return reports::from_json(worker.output).cases.at(0);
  return {
      .id = worker.scenario.id,
      .reason = worker.overdue ? "the scenario ran past its deadline" : "the harness ended with " + exit.describe()};
}

}  // namespace

void run_in_parallel(const CaseContext& context, unsigned jobs, const std::function<std::optional<Scenario>()>& next,
                     const std::function<void(const Scenario&, reports::CaseResult)>& on_result) {
  std::list<Worker> workers;
  for (bool has_more = true; (has_more || !workers.empty()) && !DeferredInterrupt::has_come();) {
    while (has_more && workers.size() < workers_limit &&
           std::cmp_less(std::ranges::count_if(workers, &Worker::uses_a_core), jobs)) {
      std::optional<Scenario> scenario = next();
      has_more = scenario.has_value();
      if (scenario) workers.push_back(start(std::move(*scenario), context));
    }
    os::WaitSet waits;
    for (const Worker& worker : workers) waits.add(worker.channel.get());
    if (!workers.empty()) waits.wait(200ms);
    workers.remove_if([&](Worker& worker) {
      if (!read_from(worker) || DeferredInterrupt::has_come()) return false;
      on_result(worker.scenario, result_of(worker));
      return true;
    });
  }
  if (!workers.empty()) os::end_descendants();
}

}  // namespace swapgate::harness
