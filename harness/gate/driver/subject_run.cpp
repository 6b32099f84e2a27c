#include "gate/driver/subject_run.hpp"

#include "gate/driver/environment.hpp"
#include "targets/linux/processes.hpp"
#include "targets/linux/sanitizer_options.hpp"
#include "targets/linux/sanitizer_reports.hpp"
#include "targets/linux/sanitizer_trouble.hpp"

namespace swapgate::harness {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// In the subject's own time. Each is longer than any deadline that the subject was given.
constexpr auto usual_patience = 60s;
constexpr auto patience_after_hang = 10s;
constexpr auto patience_with_a_build = 240s;

// Listing files at every sample of a soak would take longer than its swaps.
constexpr std::size_t file_samples_limit = 1000;

bool is_building(const Session& session) {
  return std::ranges::any_of(session.play().open_at(never),
                             [](const Request* request) { return request->verb == Verb::build; });
}

}  // namespace

SubjectRun::SubjectRun(const Scenario& scenario, const Subject& subject, const Target& target,
                       const DriveOptions& options)
    : scenario_(scenario),
      subject_(subject),
      target_(target),
      options_(options),
      witness_(options.folder / "witness", scenario),
      watch_(witness_.events_file()),
      log_(must(os::open_for_append(options.folder / "subject.log"))),
      // A compiler that is killed leaves its own temporary files.
      files_(workspace(), scenario.needed_verbs().contains("build") ? Path() : temporary_folder()),
      file_samples_left_(scenario.is_repetitive() ? file_samples_limit : 0),
      plants_a_hang_(std::ranges::any_of(scenario.generations, &GenerationPlan::hangs)) {
  must(os::make_folders(workspace()));
  must(os::make_folders(temporary_folder()));
  if (options.make_observer) observer_ = options.make_observer();
}

SubjectRun::~SubjectRun() {
  sessions_.clear();
  os::end_descendants();
  go_idle();  // Closing an inotify instance and removing folders can each take longer than all the swaps.
}

os::Command SubjectRun::command_for(std::size_t play) const {
  Words environment = options_.environment;
  environment.push_back("TMPDIR=" + temporary_folder().native());
  environment += environment_for(scenario_, witness_.folder(), play, options_.is_debugging);
  for (std::string& variable : observer_ ? observer_->environment() : Words()) {
    if (!is_sanitizer_variable(variable)) environment.push_back(std::move(variable));
  }
  return target_.command_for({.arguments = subject_.command,
                              .environment = environment,
                              .folder = workspace(),
                              .output = log_.get(),
                              .own_group = true});
}

std::string SubjectRun::describe_ending(const os::Exit& exit) const {
  return "the subject ended with " + target_.describe_ending(exit, logs());
}

Session& SubjectRun::session(std::size_t play) {
  while (sessions_.size() <= play) sessions_.emplace_back();
  Session& session = sessions_[play];
  if (session.is_launched()) return session;
  session.launch(command_for(play));
  try {
    wait(session, Until::answered, "'* hello 1' on descriptor 3",
         [&] { return session.adapter().verbs().has_value(); });
  } catch (const SubjectLost&) {
    require_working_sanitizers(logs());
    throw ToolError("the subject did not start: {}", session.play().all<Lost>().back().what.what);
  }
  if (!subject_.store.empty()) watch_.watch_store(store());
  sample(session, Sampled::Moment::greeted);
  return session;
}

// Lines are read first and recorded last: whatever was witnessed before a line was sent then precedes it.
void SubjectRun::pump() {
  if (is_overwritten_) return;
  if (observer_) observer_->serve();
  watch_.drain();
  std::vector<std::vector<SubjectLine>> lines;
  lines.reserve(sessions_.size());
  for (Session& session : sessions_)
    lines.push_back(session.is_launched() ? session.adapter().receive() : std::vector<SubjectLine>());
  for (WitnessLine& line : witness_.read_new()) {
    if (line.play >= sessions_.size()) throw ToolError("the specimen witnessed an unknown play");
    // A file that was cut short may load without its stamp.
    const Request* attempt = line.seen.generation == 0 ? sessions_[line.play].last_attempt() : nullptr;
    if (attempt != nullptr) line.seen.generation = attempt->generation;
    note_event(line.seen);
    sessions_[line.play].record(std::move(line.seen));
    if (is_overwritten_) return;
  }
  for (std::size_t play = 0; play < lines.size(); ++play) {
    for (SubjectLine& line : lines[play]) {
      std::visit([&](auto& each) { sessions_[play].record(std::move(each)); }, line);
    }
  }
}

void SubjectRun::note_event(const Witnessed& seen) {
  if (seen.is<event::AwaitsDebugger>() && options_.on_debug_stop) options_.on_debug_stop(seen.process);
  const auto* fault = seen.as<event::Fault>();
  has_fault_fired_ |= fault != nullptr;
  is_overwritten_ = seen.is<event::Overwritten>();
  // A subject that lives on in the process that crashed may find a lock still held.
  const bool may_hold_lock =
      fault != nullptr && fault->kind->name.ends_with("-lock") && !subject_.supports.contains("recovery");
  if (seen.is<event::BuildHung>() || may_hold_lock ||
      (fault != nullptr && scenario_.generation(seen.generation).hangs())) {
    has_hang_fired_ = true;
    if (!may_hold_lock) go_idle();
  }
}

void SubjectRun::go_idle() {
  if (!std::exchange(is_idle_, true) && options_.on_idle) options_.on_idle();
}

HangDetector::Circumstances SubjectRun::circumstances_of(const Session& session) const {
  const Play& play = session.play();
  const auto* last = play.end() > 0 ? std::get_if<Witnessed>(&play.timeline().back()) : nullptr;
  const auto* fault = last != nullptr ? last->as<event::Fault>() : nullptr;
  const Request* attempt = session.last_attempt();
  auto patience = usual_patience;
  if (is_building(session) && !has_hang_fired_) patience = patience_with_a_build;
  if (has_hang_fired_ && !subject_.supports.contains("settings")) patience = patience_after_hang;
  return {.is_in_planted_hang = fault != nullptr && fault->kind->effect == FaultKind::Effect::hang,
          .is_provoked = has_fault_fired_ || (attempt != nullptr && attempt->is_cut_short),
          .slowest_answer = slowest_answer_,
          .patience = patience,
          .observations = play.end()};
}

void SubjectRun::check_for_hang(Session& session, HangDetector& detector, std::string_view what) {
  if (!session.adapter().verbs()) require_working_sanitizers(logs());  // One that cannot start may print without end.
  const ProcessActivity activity = activity_of(processes_.of(session));
  const HangDetector::Circumstances circumstances = circumstances_of(session);
  if (circumstances.is_provoked && !activity.is_working) go_idle();
  const auto hang = detector.look(activity, circumstances);
  if (relent_ && detector.waited() > 1s) std::exchange(relent_, {})();
  if (!hang) return;
  if (!hang->is_proven && circumstances.patience == patience_with_a_build)
    throw ToolError("a build with no fault planted in it did not end {}", hang->how);
  session.record(
      Lost{.way = Lost::Way::hung,
           .what = hang->is_proven ? concat("the subject hangs: ", hang->how) : concat("no ", what, " ", hang->how)});
  throw SubjectLost();
}

void SubjectRun::wait(Session& session, Until kind, std::string_view what, const std::function<bool()>& is_over) {
  const auto start = Clock::now();
  HangDetector detector;
  const auto has_come = [&] {
    pump();
    if (is_overwritten_) throw SubjectLost();
    return is_over();
  };
  const auto watch_the_rest = [&](os::WaitSet& waits) {
    // The sooner a planted hang is seen, the sooner another scenario has the core.
    if (kind == Until::witnessed || (plants_a_hang_ && !is_idle_)) waits.add(watch_.handle());
    if (observer_) observer_->watch_in(waits);
    for (Session& other : sessions_) {
      if (other.is_launched()) other.adapter().watch_in(waits);
    }
  };
  const auto exit = session.adapter().wait({.is_over = has_come,
                                            .look_for_hang = [&] { check_for_hang(session, detector, what); },
                                            .watch_the_rest = watch_the_rest});
  if (exit) {
    session.record(Lost{.way = Lost::Way::died, .what = describe_ending(*exit)});
    throw SubjectLost();
  }
  slowest_answer_ = std::max(slowest_answer_, std::chrono::round<std::chrono::milliseconds>(Clock::now() - start));
}

void SubjectRun::sample_usage(Session& session, Sampled& sample, const std::vector<int>& processes, MemoryMaps& maps) {
  const auto share_of = [&](int process) { return target_.subjects_share_of(usage_of(process, maps)); };
  files_.note_processes(processes);
  if (std::ranges::count(processes, sample.host) > 0) {
    sample.host_usage = share_of(sample.host);
    // Its descriptors are only those handles that it has read from or written to.
    if (const auto handles = session.play().frame_at(*session.now().last_frame).event.handles)
      sample.host_usage.descriptors = {{"the handles of Windows", *handles}};
    sample.subject_usage = sample.host == session.process_id() ? sample.host_usage : share_of(session.process_id());
  }
  const bool is_visible = sample.host_usage.threads > 0 && !sample.host_usage.mappings.empty();
  if (!is_visible && !session.now().disrupted_at) {
    session.record(
        Unseen{concat("process ", sample.host, " runs the frames, but it is none that Swapgate can see; ",
                      "it must be a descendant of the subject, of the same user and in the same PID namespace")});
  }
  if (file_samples_left_ == 0) return;
  --file_samples_left_;
  sample.files = files_.own_files();
  sample.shared_files = files_.new_shared_files();
}

void SubjectRun::sample(Session& session, Sampled::Moment moment) {
  using enum Sampled::Moment;
  pump();
  MemoryMaps maps;
  Sampled sample{.moment = moment, .host = session.now().host, .images = session.images().sample(maps)};
  if (moment != busy) {
    const std::vector<int> processes = processes_.of(session);
    sample.processes = processes_.lasting(session, processes);
    if (moment == settled && session.now().last_frame) sample_usage(session, sample, processes, maps);
  }
  if (moment == greeted || moment == stopped) {
    sample.files = files_.own_files();
    sample.shared_files = files_.lasting_shared_files();
    sample.zombies = processes_.lasting_zombies(session);
  }
  if (!subject_.store.empty()) sample.published = sample_store(store());
  sample.made_in_place = watch_.take_made_in_place();
  sample.leases = processes_.leases();
  session.record(std::move(sample));
}

void SubjectRun::kill_subject(Session& session) {
  pump();
  kill_descendant(session.process_id());
  session.forget_process();
  processes_.wait_for_orphans(session);
  sample(session, Sampled::Moment::ended);
  session.record(Acted{Acted::Deed::killed_subject});
}

void SubjectRun::shut_down(Session& session) {
  session.adapter().hang_up();
  std::optional<os::Exit> exit;
  wait(session, Until::answered, "exit at the end of the protocol",
       [&] { return (exit = session.adapter().poll_exit()).has_value(); });
  // A sanitizer's exit status would only repeat its report.
  if (!exit->succeeded() && (exit->cause != os::Exit::Cause::exited || find_sanitizer_reports(logs()).empty()))
    session.record(Lost{.way = Lost::Way::died, .what = describe_ending(*exit) + " after stop"});
  session.forget_process();
  processes_.wait_for_orphans(session);
  sample(session, Sampled::Moment::ended);
}

std::vector<reports::Finding> SubjectRun::traced() const {
  return observer_ ? observer_->findings() : std::vector<reports::Finding>();
}

std::string SubjectRun::logs() const {
  std::string logs = read_bytes(options_.folder / "subject.log");
  for (const std::string& name : must(os::list_folder(witness_.folder()))) {
    if (name.starts_with("sanitizer.")) logs += "\n" + read_bytes(witness_.folder() / name);
  }
  return logs;
}

}  // namespace swapgate::harness
