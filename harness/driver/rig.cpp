#include "driver/rig.hpp"

#include <cctype>
#include <cstdlib>
#include <thread>

#include "generator/generator.hpp"
#include "oracle/checker.hpp"
#include "oracle/sanitizer_reports.hpp"
#include "system/processes.hpp"
#include "system/text.hpp"

namespace swapgate::harness {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A subject that can be told of a deadline gets a short one only where a hang is planted, since a busy machine must
// not look like a hang. The harness itself waits longer than any deadline that it has set.
constexpr auto planted_hang_deadline = 2s;
constexpr auto planted_build_hang_deadline = 10s;
constexpr auto usual_deadline = 40s;
constexpr auto patience_after_hang = 10s;
constexpr auto usual_patience = 60s;
constexpr auto orphan_patience = 10s;
constexpr auto time_to_end = 2s;

std::string milliseconds(std::chrono::milliseconds time) { return std::to_string(time.count()); }

// A subject that lives on in the process that crashed may find a lock still held.
bool may_wedge(const Subject& subject, const GenerationPlan& plan) {
  return plan.hangs() || (plan.fault && plan.fault->kind.ends_with("-lock") && !subject.supports.contains("recovery"));
}

// The user's own options come between the defaults and what the harness depends on.
std::string sanitizer_options(const char* variable, const Path& log) {
  const char* own = std::getenv(variable);
  return fmt::format("{}=print_stacktrace=1:{}:color=never:verify_asan_link_order=0:log_path={}", variable,
                     own != nullptr ? own : "", contains(log.native(), "\"") ? "stderr" : '"' + log.native() + '"');
}

}  // namespace

Rig::Rig(const Scenario& scenario, const Subject& subject, const DriveOptions& options)
    : scenario_(scenario),
      subject_(subject),
      options_(options),
      witness_(options.folder / "witness", scenario),
      watch_(witness_.events_file()),
      log_(open_for_append(options.folder / "subject.log")),
      trace_review_("", {}) {
  must(os::make_folders(workspace()));
  if (options.traces) monitor_.emplace(Installation::of_this_program().programs, trace_review_);
}

Rig::~Rig() {
  sessions_.clear();
  os::end_descendants();
}

os::Command Rig::command_for(std::size_t play) const {
  const auto& plans = scenario_.generations;
  const bool module_hangs =
      std::ranges::any_of(plans, [](const GenerationPlan& plan) { return plan.fault && plan.hangs(); });
  const bool build_hangs = std::ranges::count(plans, "hang", &GenerationPlan::build_fault) > 0;
  const std::chrono::milliseconds deadline = options_.debugging ? 24h
                                             : module_hangs     ? planted_hang_deadline
                                                                : usual_deadline;
  os::Command command{.arguments = subject_.command,
                      .environment = options_.environment,
                      .folder = workspace(),
                      .output = log_.get(),
                      .own_group = true};
  command.environment.insert(
      command.environment.end(),
      {concat("SWAPGATE_WITNESS=", witness_.folder().native()), concat("SWAPGATE_PLAY=", play),
       "SWAPGATE_HANG_MS=" + milliseconds(deadline),
       "SWAPGATE_BUILD_HANG_MS=" + milliseconds(build_hangs ? planted_build_hang_deadline : usual_deadline)});
  for (std::string& variable : monitor_ ? monitor_->environment() : std::vector<std::string>()) {
    if (!variable.starts_with("ASAN_OPTIONS")) command.environment.push_back(std::move(variable));
  }
  for (const char* variable : {"ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"}) {
    command.environment.push_back(sanitizer_options(variable, witness_.folder() / "sanitizer"));
  }
  for (const auto& [key, value] : scenario_.settings) {
    std::string name = "SWAPGATE_" + key;
    for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
    command.environment.push_back(concat(name, "=", value));
  }
  return command;
}

Session& Rig::session(std::size_t play) {
  if (sessions_.size() <= play) sessions_.resize(play + 1);
  Session& session = sessions_[play];
  if (session.is_launched()) return session;
  session.launch(command_for(play));
  try {
    wait(session, Until::answered, "'* hello 1' on descriptor 3", [&] { return session.verbs().has_value(); });
  } catch (const SubjectLost&) {
    throw ToolError("the subject did not start: {}", std::get<Lost>(session.timeline().back()).what);
  }
  if (!subject_.store.empty()) watch_.watch_store(store());
  sample(session, Sampled::Moment::greeted);
  return session;
}

// Lines are read first and recorded last: whatever was witnessed before a line was sent then precedes it.
void Rig::pump() {
  if (monitor_) monitor_->serve();
  watch_.drain();
  std::vector<std::vector<SubjectLine>> lines;
  lines.reserve(sessions_.size());
  for (Session& session : sessions_) lines.push_back(session.receive());
  for (WitnessLine& line : witness_.read_new()) {
    if (line.play >= sessions_.size()) throw ToolError("the specimen witnessed an unknown play");
    // A file that was cut short may load without its stamp.
    if (line.seen.generation == 0) line.seen.generation = sessions_[line.play].last_attempt().generation;
    note_event(line.seen);
    sessions_[line.play].record(std::move(line.seen));
  }
  for (std::size_t play = 0; play < lines.size(); ++play) {
    for (SubjectLine& line : lines[play]) {
      std::visit([&](auto& each) { sessions_[play].record(std::move(each)); }, line);
    }
  }
}

void Rig::note_event(const Witnessed& seen) {
  if (seen.event == "debug-me" && options_.on_debug_stop) options_.on_debug_stop(seen.process);
  if (seen.event == "fault") fault_has_fired_ = true;
  const bool is_hang = seen.event == "build-hang" ||
                       (seen.event == "fault" && may_wedge(subject_, scenario_.generation(seen.generation)));
  if (is_hang && !std::exchange(hang_has_fired_, true) && options_.on_idle) options_.on_idle();
}

void Rig::wait(Session& session, Until kind, std::string_view what, const std::function<bool()>& is_over) {
  const auto start = Clock::now();
  for (;;) {
    const auto exit = session.poll_exit();
    pump();
    if (is_over()) return;
    const auto patience =
        hang_has_fired_ && !subject_.supports.contains("settings") ? patience_after_hang : usual_patience;
    if (exit || Clock::now() - start > patience) {
      session.record(Lost{exit ? fmt::format("the subject ended with {}", exit->describe())
                               : fmt::format("no {} within {} s", what, patience.count())});
      throw SubjectLost();
    }
    std::vector<int> descriptors{kind == Until::witnessed ? watch_.descriptor() : -1};
    for (const Session& each : sessions_) each.watch_in(descriptors);
    if (monitor_) monitor_->watch_in(descriptors);
    os::wait_readable(descriptors, 50ms);
  }
}

std::vector<int> Rig::processes_of(const Session& session) const {
  std::vector<int> processes = descendants_of(os::process_id());
  std::erase_if(processes, is_left_by_generator);
  for (const Holder& holder : holders_) std::erase(processes, holder.process);
  for (const Session& other : sessions_) {
    if (&other == &session || !other.is_launched()) continue;
    std::erase(processes, other.process_id());
    for (const int process : descendants_of(other.process_id())) std::erase(processes, process);
  }
  return processes;
}

// A linker such as mold returns early, and leaves a child to end by itself.
std::size_t Rig::count_lasting_processes(const Session& session) {
  const std::vector<int> processes = processes_of(session);
  std::vector<int> family = descendants_of(session.process_id());
  family.push_back(session.process_id());
  return static_cast<std::size_t>(std::ranges::count_if(processes, [&](int process) {
    const bool is_new_orphan = std::ranges::count(family, process) == 0 && orphans_.insert(process).second;
    return !is_new_orphan || !wait_for_end(process, time_to_end);
  }));
}

// Not the harness's own, and not what a build makes.
std::size_t Rig::count_own_files() const {
  const std::vector<Path> files = files_under(workspace());
  return static_cast<std::size_t>(std::ranges::count_if(files, [&](const Path& file) {
    const Path top = *file.lexically_relative(workspace()).begin();
    return top != "project" && top != "build-tree" && !delivered_.contains(file);
  }));
}

// A subject may reap its children a moment later.
std::size_t Rig::count_lasting_zombies(const Session& session) const {
  for (const auto deadline = Clock::now() + time_to_end;; std::this_thread::sleep_for(20ms)) {
    std::vector<int> zombies = descendants_of(session.process_id(), Life::ended);
    for (const Holder& holder : holders_) std::erase(zombies, holder.process);
    if (zombies.empty() || Clock::now() > deadline) return zombies.size();
  }
}

void Rig::note_delivery(const Path& file) { delivered_.insert({file, file.parent_path() / Artifact::symbols_name}); }

void Rig::sample(Session& session, Sampled::Moment moment) {
  using enum Sampled::Moment;
  pump();
  Sampled sample{.moment = moment, .host = session.last_frame().process, .images = session.images().sample()};
  if (moment != busy) sample.processes = count_lasting_processes(session);
  if (moment == settled) {
    sample.host_usage = usage_of(sample.host);
    sample.subject_usage = usage_of(session.process_id());
  }
  if (moment == greeted || moment == stopped) {
    sample.files = count_own_files();
    sample.zombies = count_lasting_zombies(session);
  }
  if (!subject_.store.empty()) sample.published = sample_store(store());
  sample.made_in_place = watch_.take_made_in_place();
  for (const Holder& holder : holders_) {
    if (!holder.entry.empty()) sample.leases[holder.entry] |= holder.alive;
  }
  session.record(std::move(sample));
}

void Rig::wait_for_orphans(Session& session) {
  const auto deadline = Clock::now() + orphan_patience;
  for (const int orphan : processes_of(session)) {
    wait_for_end(orphan, std::max(0ms, std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now())));
  }
  sample(session, Sampled::Moment::ended);
}

void Rig::kill_subject(Session& session) {
  pump();
  kill_descendant(session.process_id());
  session.forget_process();
  wait_for_orphans(session);
  session.record(Acted{Acted::Deed::killed_subject});
}

void Rig::shut_down(Session& session) {
  session.hang_up();
  std::optional<os::Exit> exit;
  wait(session, Until::answered, "exit at the end of the protocol",
       [&] { return (exit = session.poll_exit()).has_value(); });
  // A sanitizer's exit status would only repeat its report.
  if (exit && !exit->succeeded() && (exit->signal != 0 || sanitizer_reports().empty())) {
    session.record(Lost{fmt::format("the subject ended with {} after stop", exit->describe())});
  }
  session.forget_process();
  wait_for_orphans(session);
}

void Rig::note_holders(const std::string& entry, const std::vector<int>& processes) {
  for (const int process : processes) holders_.push_back({process == processes.front() ? entry : "", process});
}

void Rig::kill_holders(bool with_children) {
  for (Holder& holder : holders_) {
    if ((with_children || !holder.entry.empty()) && std::exchange(holder.alive, false)) kill_descendant(holder.process);
  }
}

std::vector<reports::Finding> Rig::traced() const {
  std::vector<reports::Finding> findings;
  const reports::RunResults results = trace_review_.results();
  for (const reports::CaseResult& result : results.cases) {
    if (result.is_required) throw ToolError("the subject cannot be traced: {}", result.reason);
    std::ranges::copy(result.findings, std::back_inserter(findings));
  }
  return findings;
}

std::vector<std::string> Rig::sanitizer_reports() const {
  std::string logs = read_bytes(options_.folder / "subject.log");
  for (const std::string& name : must(os::list_folder(witness_.folder()))) {
    if (name.starts_with("sanitizer.")) logs += "\n" + read_bytes(witness_.folder() / name);
  }
  return find_sanitizer_reports(logs);
}

}  // namespace swapgate::harness
