#include "tools/bench/swap_meter.hpp"

#include <algorithm>
#include <thread>

#include "system/tool_error.hpp"
#include "targets/linux/processes.hpp"
#include "tools/game/hosted_game.hpp"

namespace swapgate::harness {
namespace {

double microseconds(std::int64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1000; }
double length_of(const Span& span) { return microseconds(span.end_ns - span.begin_ns); }

Supervisor timed_supervisor(SupervisorOptions options) {
  options.keeps_timeline = true;
  return must(Supervisor::create(std::move(options)));
}

const Span* first_frame_after(const Timings& timings, std::int64_t time_ns) {
  const auto found = std::ranges::find_if(
      timings.frames, [&](const Span& span) { return span.step == Step::frame && span.begin_ns >= time_ns; });
  return found != timings.frames.end() ? &*found : nullptr;
}

}  // namespace

SwapMeter::SwapMeter(SupervisorOptions options, os::Path module)
    : supervisor_(timed_supervisor(std::move(options))), module_(std::move(module)) {
  reload();
  std::vector<double> lengths;
  std::vector<double> gaps;
  std::optional<std::int64_t> last_begin_ns;
  for (const Span& span : await_frames(steady_ns(), 9).frames) {
    if (span.step != Step::frame) continue;
    lengths.push_back(length_of(span));
    if (last_begin_ns) gaps.push_back(microseconds(span.begin_ns - *last_begin_ns));
    last_begin_ns = span.begin_ns;
  }
  usual_frame_us_ = reports::percentile(lengths, 50);
  frame_to_frame_ = Microseconds(reports::percentile(gaps, 50));
}

void SwapMeter::await(Ticket ticket) {
  for (;;) {
    for (const Event& event : supervisor_.wait(std::chrono::hours(1))) {
      const auto* answer = std::get_if<Answer>(&event);
      if (answer == nullptr || answer->ticket != ticket) continue;
      if (!answer->outcome.ok())
        throw ToolError("{} cannot be measured: {}", module_.native(), describe(answer->outcome));
      return;
    }
  }
}

Timings SwapMeter::await_frames(std::int64_t since_ns, int count) {
  Timings all;
  while (count > 0) {
    supervisor_.wait(std::chrono::milliseconds(2));
    if (!supervisor_.host_process()) throw ToolError("{} cannot be measured: it has stopped playing", module_.native());
    const Timings more = supervisor_.take_timings();
    for (auto heartbeat : {&Timings::supervisor, &Timings::loader, &Timings::frames})
      std::ranges::copy(more.*heartbeat, std::back_inserter(all.*heartbeat));
    for (const Span& span : more.frames) count -= span.step == Step::frame && span.begin_ns >= since_ns ? 1 : 0;
  }
  return all;
}

double SwapMeter::stall_in(const Timings& timings) const {
  double stall = 0;
  double held = 0;
  for (const Span& span : timings.frames) {
    if (span.step == Step::none) held += length_of(span);
    if (span.step == Step::frame)
      stall = std::max(stall, std::exchange(held, 0) + std::max(length_of(span) - usual_frame_us_, 0.0));
  }
  return stall;
}

double SwapMeter::swap() {
  await_frames(steady_ns(), 1);
  std::this_thread::sleep_for(phase_.next(frame_to_frame_));
  const auto generation = supervisor_.active_generation();
  const std::int64_t request_ns = steady_ns();
  reload();
  const Timings timings = await_frames(steady_ns(), 1);
  const auto retired = std::ranges::find(timings.frames, Step::retire, &Span::step);
  if (supervisor_.active_generation() <= generation || retired == timings.frames.end()) {
    throw ToolError("{} cannot be measured: the swap is not in the host's spans", module_.native());
  }
  to_first_frame_.push_back(microseconds(first_frame_after(timings, retired->end_ns)->end_ns - request_ns));

  last_swap_.clear();
  std::map<std::string, double> longest;
  for (const auto& [track, spans] : {std::pair{"supervisor", &timings.supervisor},
                                     {"loader thread", &timings.loader},
                                     {"frame thread", &timings.frames}}) {
    for (const Span& span : *spans) {
      const std::string step(span.step == Step::none ? "boundary" : name_of(span.step));
      if (span.begin_ns >= request_ns && span.step != Step::callback)
        last_swap_.push_back({track, step, microseconds(span.begin_ns - request_ns), length_of(span)});
      constexpr std::array no_part_of_a_swap{Step::none,     Step::commit, Step::frame,
                                             Step::callback, Step::job,    Step::edit};
      if (std::ranges::count(no_part_of_a_swap, span.step) == 0)
        longest[step] = std::max(longest[step], length_of(span));
    }
  }
  for (const auto& [step, length] : longest) steps_[step].push_back(length);
  return stall_in(timings);
}

double SwapMeter::recover() {
  const std::int64_t kill_ns = steady_ns();
  kill_descendant(host_process());
  const std::int64_t dead_ns = steady_ns();
  const Timings timings = await_frames(dead_ns, 1);
  await_frames(steady_ns(), 2);
  return microseconds(first_frame_after(timings, dead_ns)->end_ns - kill_ns);
}

double SwapMeter::await_checkpoint() {
  for (;;) {
    const Timings timings = await_frames(steady_ns(), 1);
    const auto taken = std::ranges::find(timings.frames, Step::commit, &Span::step);
    if (taken != timings.frames.end()) return length_of(*taken);
  }
}

std::shared_ptr<const Snapshot> SwapMeter::checkpoint() {
  await(supervisor_.checkpoint());
  return supervisor_.last_checkpoint();
}

void SwapMeter::add_steps(reports::Samples& samples, const std::string& name) const {
  for (const auto& [step, times] : steps_)
    std::ranges::copy(times, std::back_inserter(samples[concat("step/", name, "/", step)]));
  std::ranges::copy(to_first_frame_, std::back_inserter(samples["request-to-frame/" + name]));
}

}  // namespace swapgate::harness
