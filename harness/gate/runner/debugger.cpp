#include "gate/runner/debugger.hpp"

#include <csignal>

#include "targets/linux/process_rights.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {
namespace {

struct DebuggingIsOver : std::exception {};

const Witnessed* from_specimen(const Observation& observation) {
  const auto* seen = std::get_if<Witnessed>(&observation);
  return seen != nullptr && seen->image != 0 ? seen : nullptr;
}

// A fault that has fired since the last frame is the likeliest cause. Otherwise it is the last event of all.
std::optional<std::size_t> find_stop(const Timeline& timeline, std::size_t violation) {
  std::optional<std::size_t> last;
  for (std::size_t end = std::min(violation + 1, timeline.size()); end > 0; --end) {
    const Witnessed* seen = from_specimen(timeline[end - 1]);
    if (seen == nullptr) continue;
    if (seen->is<event::Fault>() || end - 1 == violation) return end - 1;
    if (!last) last = end - 1;
    if (seen->is<event::Frame>()) break;
  }
  return last;
}

std::string break_setting(const Timeline& timeline, std::size_t stop) {
  const auto& target = std::get<Witnessed>(timeline[stop]);
  const auto occurrence =
      std::ranges::count_if(std::span(timeline).first(stop + 1), [&](const Observation& observation) {
        const Witnessed* seen = from_specimen(observation);
        return seen != nullptr && seen->generation == target.generation && seen->event.index() == target.event.index();
      });
  // A fatal signal stops gdb by itself, on the very line.
  const auto* fault = target.as<event::Fault>();
  const bool signals =
      fault != nullptr && fault->kind->effect == FaultKind::Effect::crash && fault->kind->name != "exit";
  return fmt::format("SWAPGATE_BREAK={} {} {} {:d}", target.generation, name_of(target.event), occurrence, !signals);
}

void attach_gdb(int process) {
  std::signal(SIGINT, SIG_IGN);  // Ctrl-C now belongs to gdb.
  must(os::Child::spawn({.arguments = {"gdb", "-q", "-iex", "set debuginfod enabled off", "-p", std::to_string(process),
                                       "-ex", "continue", "-ex", "backtrace 12"},
                         .keeps_input = true}))
      .wait();
  own_descendants();
}

}  // namespace

void debug_failure(const Scenario& scenario, const CaseOutcome& failure, const std::string& folder_id,
                   const CaseContext& context) {
  if (!failure.first_violation) return;
  const Timeline& timeline = failure.evidence.plays.at(failure.first_violation->play);
  const auto stop = find_stop(timeline, failure.first_violation->position);
  if (!stop) throw ToolError("the scenario fails before any module runs, so there is nowhere to stop");
  if (!may_ptrace_children()) throw ToolError("gdb cannot attach, since ptrace is denied: {}", cure_for_denied_ptrace);
  const auto& target = std::get<Witnessed>(timeline[*stop]);
  fmt::print("\nStopping in {} at its '{}' event.\n", failure.evidence.label(target.generation), name_of(target.event));
  std::fflush(stdout);
  const DriveOptions options{.folder = context.output.prepare_case(folder_id),
                             .environment = {break_setting(timeline, *stop)},
                             .is_debugging = true,
                             .on_debug_stop = [](int process) {
                               attach_gdb(process);
                               throw DebuggingIsOver();
                             }};
  try {
    context.kind.drive(scenario, options);
  } catch (const DebuggingIsOver&) {
    context.output.discard_case(folder_id);
    return;
  }
  throw ToolError("the second run never reached that event");
}

}  // namespace swapgate::harness
