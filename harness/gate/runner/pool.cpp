#include "gate/runner/pool.hpp"

#include <malloc.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <list>

#include "support/os/interception.hpp"
#include "swapgate/reports/writers.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A worker writes this when it goes idle, and then its result as JSON. It is sent further scenarios as TOML.
constexpr std::string_view idle_mark = " ";
constexpr char end_mark = '\0';
constexpr std::size_t workers_limit = 48;  // Each has an inotify instance, of which a user gets 128.
// A longer scenario gets a new worker, which need not read it.
constexpr std::size_t most_steps_to_send = 1000;

// A process that runs one scenario at a time.
struct Worker {
  enum class State : std::uint8_t { busy, free, dismissed };

  Scenario scenario;
  os::Child process;
  os::OwnedHandle channel;
  Clock::time_point deadline;
  std::string output;
  bool overdue = false;
  State state = State::busy;

  [[nodiscard]] bool uses_a_core() const { return state == State::busy && output.empty(); }
};

// Every single wait has a deadline of its own; this one catches a harness that is stuck.
Clock::time_point deadline_for(const Scenario& scenario) {
  return Clock::now() + 5min + (scenario.actions.size() * 1min);
}

// Whether the text has come to its end mark, or the channel to its end.
bool read_into(std::string& text, os::Handle channel, os::Blocking blocking) {
  std::array<char, 16384> chunk;
  while (const auto size = os::receive(channel, chunk, blocking).value_or(0)) {
    text.append(chunk.data(), *size);
    if (*size == 0 || text.back() == end_mark) return true;
  }
  return false;
}

void tell(os::Handle channel, std::string_view text) {
  [[maybe_unused]] const auto sent = os::send(channel, text, os::Blocking::yes);
}

// Otherwise each copy of a module is new memory, and each of its pages a fault.
void keep_freed_memory() {
  constexpr int kept_bytes = 32 << 20;
  ::mallopt(M_MMAP_THRESHOLD, kept_bytes);
  ::mallopt(M_TRIM_THRESHOLD, kept_bytes);
}

// An engine has a keeper, which tidies up after a worker that simply dies.
[[noreturn]] void work(Scenario scenario, const CaseContext& context, int parent, os::Handle channel) try {
  ::prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (::getppid() != parent) ::_exit(1);
  own_descendants();
  keep_freed_memory();
  if (context.kind.outlives_a_scenario()) {
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_DFL);
  }
  for (;;) {
    const reports::CaseResult result =
        run_case(scenario, scenario.id, context, {.on_idle = [&] { tell(channel, idle_mark); }}).result;
    tell(channel, reports::to_json({.cases = {result}}) + end_mark);
    std::string next;
    read_into(next, channel, os::Blocking::yes);
    if (next.size() <= 1) break;
    next.pop_back();
    scenario = parse_scenarios(next, "the next scenario", "").front();
  }
  context.kind.start_afresh();
  ::_exit(0);
} catch (const std::exception& error) {  // The frames below this one are the parent's.
  fmt::print(stderr, "swapgate: {}\n", error.what());
  ::_exit(2);
}

Worker start(Scenario scenario, const CaseContext& context) {
  os::Ends channel = must(os::stream_channel());
  const int parent = ::getpid();
  const int process = ::fork();
  if (process < 0) must<void>(os::failure("start", "a worker"));
  if (process == 0) work(scenario, context, parent, channel.theirs.get());
  const auto deadline = deadline_for(scenario);
  return {std::move(scenario), must(os::Child::adopt(process)), std::move(channel.ours), deadline};
}

// The workers, and where their scenarios come from.
class Pool {
 public:
  Pool(const CaseContext& context, unsigned jobs, const NextScenario& next, const OnResult& on_result)
      : context_(context), jobs_(jobs), next_(next), on_result_(on_result) {}

  void run() {
    while ((has_more_ || !workers_.empty()) && !DeferredInterrupt::has_come()) {
      hand_out();
      dismiss_the_needless();
      os::WaitSet waits;
      for (const Worker& worker : workers_)
        waits.add(worker.state == Worker::State::busy ? worker.channel.get() : worker.process.handle());
      if (!workers_.empty()) waits.wait(200ms);
      workers_.remove_if([&](Worker& worker) { return !serve(worker); });
    }
    if (!workers_.empty()) end_all();
  }

 private:
  void hand_out() {
    const std::size_t limit = context_.kind.most_at_once() != 0 ? context_.kind.most_at_once() : workers_limit;
    while (has_more_ && std::cmp_less(std::ranges::count_if(workers_, &Worker::uses_a_core), jobs_)) {
      const auto free = std::ranges::find(workers_, Worker::State::free, &Worker::state);
      const bool is_full = workers_.size() >= limit;
      if (free == workers_.end() && is_full) return;
      std::optional<Scenario> next = next_();
      has_more_ = next.has_value();
      if (!next) return;
      if (free == workers_.end() || (next->actions.size() > most_steps_to_send && !is_full)) {
        workers_.push_back(start(std::move(*next), context_));
        continue;
      }
      tell(free->channel.get(), to_toml(*next) + end_mark);
      free->state = Worker::State::busy;
      free->deadline = deadline_for(*next);
      free->scenario = std::move(*next);
    }
  }

  void dismiss_the_needless() {
    for (unsigned kept = 0; Worker & worker : workers_) {
      if (worker.state != Worker::State::free || (has_more_ && ++kept <= jobs_)) continue;
      tell(worker.channel.get(), std::string(1, end_mark));
      worker.state = Worker::State::dismissed;
      worker.deadline = deadline_for(worker.scenario);
    }
  }

  // False once the worker has ended.
  bool serve(Worker& worker) {
    if (worker.state == Worker::State::free) return !worker.process.poll();
    if (Clock::now() > worker.deadline && !std::exchange(worker.overdue, true)) ::kill(worker.process.id(), SIGTERM);
    if (worker.state == Worker::State::dismissed) return !worker.process.poll();
    if (!read_into(worker.output, worker.channel.get(), os::Blocking::no) || DeferredInterrupt::has_come()) return true;

    if (!worker.output.ends_with(end_mark)) {
      const std::string ending = "the harness ended with " + worker.process.wait().describe();
      on_result_(worker.scenario,
                 {.id = worker.scenario.id, .reason = worker.overdue ? "the scenario ran past its deadline" : ending});
      return false;
    }
    worker.output.pop_back();
    on_result_(worker.scenario, reports::from_json(std::exchange(worker.output, "")).cases.at(0));
    worker.state = Worker::State::free;
    return true;
  }

  void end_all() {
    if (context_.kind.outlives_a_scenario()) {
      workers_.clear();
      for (const int keeper : descendants_of(::getpid())) wait_for_end(keeper, 2s);
    }
    os::end_descendants();
  }

  const CaseContext& context_;
  unsigned jobs_;
  const NextScenario& next_;
  const OnResult& on_result_;
  std::list<Worker> workers_;
  bool has_more_ = true;
};

}  // namespace

void run_in_parallel(const CaseContext& context, unsigned jobs, const NextScenario& next, const OnResult& on_result) {
  Pool(context, jobs, next, on_result).run();
}

}  // namespace swapgate::harness
