// no-residue: the last settled moment against the first, and what is left after the end.
#include "gate/evidence/usage_step.hpp"
#include "gate/oracle/checkers.hpp"
#include "gate/oracle/inventory.hpp"

namespace swapgate::harness {
namespace {

// Room for what grows once and then stays level: allocator caches, a C++ runtime.
constexpr std::uint64_t heap_slack_bytes = 256U << 10U;
constexpr std::size_t resident_slack_kib = 16U << 10U;

std::vector<Recorded<Sampled>> samples_at(const Play& play, Sampled::Moment moment) {
  std::vector<Recorded<Sampled>> samples;
  for (const auto& sample : play.all<Sampled>()) {
    const bool is_blind = moment == Sampled::Moment::settled && sample.what.host_usage.threads == 0;
    if (sample.what.moment == moment && !is_blind) samples.push_back(sample);
  }
  return samples;
}

// Compares two settled moments.
class Comparison {
 public:
  Comparison(const Evidence& evidence, const Play& play, Recorded<Sampled> first, Recorded<Sampled> last,
             Findings& findings)
      : evidence_(evidence), play_(play), first_(first), last_(last), findings_(findings) {
    is_littered_ = std::ranges::any_of(play.events<event::Frame>(), [&](const auto& frame) {
      return frame.by.process == last.what.host && litters(evidence.scenario.generation(frame.by.generation));
    });
    // What a module was made to leave behind is excused as far as the subject reported it.
    for (const auto& [position, notice] : play.all<Noticed>()) {
      if (is_littered_ && (notice.topic == NoticeTopic::leak || notice.topic == NoticeTopic::resident)) ++excused_;
    }
    const auto step = first_usage_step(evidence.scenario, play);
    if (step && step->was_repeated && !step->grew_again && !evidence.subject.exact && !is_littered_) made_once_ = *step;
  }

  void check() {
    const Sampled& before = first_.what;
    const Sampled& after = last_.what;
    compare(Cause::processes_left, "processes", "", before.processes, after.processes, 0);
    compare_usage(" in the host", before.host_usage, after.host_usage, 0);
    // It may hold a lease on each generation that it keeps.
    compare_usage(" in the subject", before.subject_usage, after.subject_usage,
                  evidence_.subject.keeps_generations - 1);
    // A few reloads cannot tell a leak from a pool that fills, unless it is known that the subject has none.
    if (evidence_.subject.exact) compare_memory();
  }

 private:
  // MinGW's runtime makes four for a DLL's first exception, and never closes them. No reloader can help that.
  [[nodiscard]] std::size_t handles_of_exceptions() const {
    if (evidence_.subject.target != "windows") return 0;
    const auto is_thrown_in_host = [&](const auto& fault) {
      return fault.event.kind->name == "exception" && fault.by.process == last_.what.host;
    };
    return 4 * static_cast<std::size_t>(std::ranges::count_if(play_.events<event::Fault>(), is_thrown_in_host));
  }

  static bool litters(const GenerationPlan& plan) {
    const bool leaks = plan.fault && (plan.fault->kind == "leak-memory" ||
                                      (plan.fault->kind == "error" && plan.fault->place == "destroy"));
    return leaks || plan.fitness() == Trait::Fitness::hazardous;
  }

  void require_level(Cause cause, std::string_view what, std::string_view where, std::uint64_t before,
                     std::uint64_t after, std::uint64_t slack, const std::string& names = "") {
    const Violation leak{.rule = Rule::no_residue,
                         .cause = is_littered_ ? Cause::module_leak : cause,
                         .position = last_.position,
                         .symptom = {.name = what},
                         .amount = cause == Cause::memory_leak ? 0 : after - before};
    findings_.require(after <= before + slack, leak, "{}{} grew from {} to {}{}", what, where, before, after,
                      names.empty() ? "" : ": " + names);
  }

  void compare(Cause cause, std::string_view what, std::string_view where, const Inventory& before,
               const Inventory& after, std::size_t slack) {
    require_level(cause, what, where, total_of(before), total_of(after), slack, name_some(gained(before, after)));
  }

  void compare_usage(std::string_view where, const Usage& before, const Usage& after, std::size_t leases) {
    require_level(Cause::threads_leak, "threads", where, before.threads, after.threads, excused_ + made_once_.threads);
    compare(Cause::descriptors_leak, "descriptors", where, before.descriptors, after.descriptors,
            excused_ + leases + made_once_.descriptors + handles_of_exceptions());
  }

  void compare_memory() {
    const auto heap_at = [&](Position position) {
      return play_.frame_at(*play_.before(position).last_frame).event.heap_bytes;
    };
    const std::uint64_t copies_bytes = 8 * evidence_.scenario.generation(1).schema.bulk_bytes;
    require_level(Cause::memory_leak, "bytes of heap", " in the host", heap_at(first_.position),
                  heap_at(last_.position), heap_slack_bytes + copies_bytes + (excused_ * (2U << 20U)));
    if (evidence_.is_sanitized) return;  // A sanitizer holds on to freed memory.
    for (const auto usage : {&Sampled::host_usage, &Sampled::subject_usage}) {
      require_level(Cause::memory_leak, "KiB of memory", "", (first_.what.*usage).resident_kib,
                    (last_.what.*usage).resident_kib, resident_slack_kib + (copies_bytes >> 10U));
    }
  }

  const Evidence& evidence_;
  const Play& play_;
  Recorded<Sampled> first_;
  Recorded<Sampled> last_;
  Findings& findings_;
  bool is_littered_ = false;
  std::size_t excused_ = 0;
  UsageStep made_once_;
};

Violation left_over(Cause cause, std::string_view what, Position position, std::size_t amount) {
  return {.rule = Rule::no_residue, .cause = cause, .position = position, .symptom = {.name = what}, .amount = amount};
}

// A folder may be kept for the next run; one for each reload shows as growth.
Inventory without_folders(Inventory files) {
  std::erase_if(files, [](const auto& entry) { return entry.first.ends_with('/'); });
  return files;
}

// A file may have taken the place of another, as a counter's does.
void check_files_left(const Sampled& greeting, const Recorded<Sampled>& stop, std::size_t excused, Findings& findings) {
  const Inventory before = without_folders(greeting.files.value());
  const Inventory after = without_folders(stop.what.files.value());
  findings.require(after.size() <= before.size() + excused,
                   left_over(Cause::files_left, "after stop", stop.position, after.size() - before.size()),
                   "files are left after stop: {}", name_some(gained(before, after)));
}

void check_end(const Evidence& evidence, const Play& play, Findings& findings) {
  const auto greetings = samples_at(play, Sampled::Moment::greeted);
  for (const auto& stop : samples_at(play, Sampled::Moment::stopped)) {
    const Sampled& greeting = greetings.at(0).what;
    const Inventory& processes = stop.what.processes;
    const Inventory more = gained(greeting.processes, processes);
    findings.require(total_of(processes) <= total_of(greeting.processes),
                     left_over(Cause::processes_left, "after stop", stop.position, total_of(more)),
                     "processes are left after stop: {}", name_some(more));
    findings.require(stop.what.zombies == 0,
                     left_over(Cause::processes_left, "zombies", stop.position, stop.what.zombies),
                     "{} child processes were never reaped", stop.what.zombies);
    // The first copy of the subject is the first to greet and the last to stop.
    if (&play.timeline() == &evidence.plays.front())
      check_files_left(greeting, stop, files_that_wine_keeps(evidence, play), findings);
  }
  for (const auto& [position, end] : samples_at(play, Sampled::Moment::ended)) {
    findings.require(end.processes.empty(),
                     left_over(Cause::processes_left, "after exit", position, total_of(end.processes)),
                     "processes outlived the subject: {}", name_some(end.processes));
  }
}

}  // namespace

void check_residue(const Evidence& evidence, const Play& play, Findings& findings) {
  if (!evidence.has_specimen()) return;
  check_end(evidence, play, findings);
  const auto settled = samples_at(play, Sampled::Moment::settled);
  if (settled.size() > 1) Comparison(evidence, play, settled.front(), settled.back(), findings).check();
}

}  // namespace swapgate::harness
