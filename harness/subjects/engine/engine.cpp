#include "subjects/engine/engine.hpp"

#include <algorithm>
#include <csignal>
#include <span>
#include <thread>

#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "targets/linux/activity.hpp"
#include "targets/linux/disks.hpp"
#include "targets/linux/process_memory.hpp"
#include "targets/linux/processes.hpp"
#include "targets/linux/sanitizer_options.hpp"

namespace swapgate::harness {
namespace {

using namespace std::chrono_literals;
using Clock = Engine::Clock;

Path prepare_folder(const EngineSetup& setup) {
  must(os::remove_tree(setup.own_folder()));
  must(os::make_folders(setup.own_folder() / "module"));
  require_executable(setup.module_path().parent_path(), "set TMPDIR to another folder");
  return setup.own_folder();
}

// Each comes after a line break.
std::string last_lines(const std::string& log) {
  constexpr std::size_t lines_shown = 4;
  constexpr std::size_t bytes_shown = 200;
  const std::vector<std::string> lines = split(log, "\r\n");
  std::string text;
  for (const std::string& line : std::span(lines).last(std::min(lines.size(), lines_shown)))
    text += "\n" + line.substr(0, bytes_shown);
  return text;
}

}  // namespace

Engine::Engine(EngineSetup& setup, const Watching& watching)
    : setup_(setup),
      watching_(watching),
      board_(prepare_folder(setup)),
      file_(setup.module_path(), setup.library().bytes(), fs::status(setup.original()).permissions()),
      copies_(file_.path(), last_stamp_),
      streams_(watching.streams, !setup.options().reload_input.empty() || !setup.options().exercise_input.empty()),
      processes_(deliver_first_and_make_command(), [this, folder = setup.own_folder()] { tidy_up(folder); }),
      requests_(setup.options(), file_.path(), processes_, streams_) {}

os::Command Engine::deliver_first_and_make_command() {
  deliver(new_stamp(), {}, {});
  os::Command command;
  for (const std::string& word : setup_.options().command)
    command.arguments.push_back(replace_all(word, "{module}", file_.path().native()));
  if (watching_.observer != nullptr) command.environment = watching_.observer->environment();
  if (watching_.sanitizers != nullptr) {
    std::erase_if(command.environment, is_sanitizer_variable);
    std::ranges::copy(watching_.sanitizers->environment(), std::back_inserter(command.environment));
  }
  if (setup_.options().has_private_path() && !setup_.library().neighbours().empty())
    command.environment.push_back(extended("LD_LIBRARY_PATH", setup_.library().neighbours()));
  command.environment = board_.environment(command.environment);
  streams_.connect(command);
  return command;
}

void Engine::tidy_up(const Path& folder) {
  copies_.remove_all();
  if (watching_.observer != nullptr) watching_.observer->tidy_up();
  std::error_code still_in_use;
  fs::remove_all(folder, still_in_use);
  fs::remove(folder.parent_path(), still_in_use);
}

GenerationStamp Engine::deliver_plain() {
  const GenerationStamp stamp = new_stamp();
  deliver(stamp, {.is_next_build = setup_.library().has_next_build() && stamp % 2 == 0}, {});
  return stamp;
}

void Engine::deliver(GenerationStamp stamp, const Alteration& alteration, const Manner& manner) {
  const std::string bytes = setup_.library().generation(stamp, alteration).value();
  const bool is_plain = alteration.trait.empty() && alteration.fault.empty();
  if (is_plain && !alteration.is_next_build) plain_first_builds_.insert(stamp);
  for (Sighting& sighting : board_.take_new()) take(std::move(sighting));
  execution_.break_streaks();
  file_.put(bytes, manner);
  attempt_ = {.stamp = stamp, .delivered = Clock::now()};
}

void Engine::ask_for_reload() {
  const auto await_command = [&] {
    if (!requests_.is_asking()) return;
    const auto limit = [&] { return std::max<Clock::duration>(30s, setup_.pace().reload_deadline()); };
    if (wait([&](Clock::duration) { return !requests_.is_asking(); }, limit) == Ending::timed_out)
      throw ToolError("the --reload-command has not ended");
  };
  await_command();  // A repeated one may still run. Cut short, it could leave a key held down.
  requests_.ask_for_reload(execution_.host());
  await_command();
}

void Engine::note_attempt(Clock::time_point time) {
  if (attempt_.noticed || time < attempt_.delivered) return;
  attempt_.noticed = time;
  if (execution_.running() != 0) may_be_starting_ = false;
  if (listener_) listener_({.kind = Sighting::Kind::attempted, .time = time, .stamp = attempt_.stamp});
}

void Engine::take(Sighting sighting) {
  const Clock::time_point last_play = execution_.last_play();
  const bool is_first_call = execution_.take(sighting);
  const bool is_delivered = sighting.stamp == attempt_.stamp;
  const bool is_steady = sighting.is_a_call && sighting.stamp == execution_.running() && is_delivered;
  if (is_steady) setup_.pace().note_frame(sighting.time - last_play);
  if ((is_first_call || (is_steady && !execution_.looks_symbols_up())) && plain_first_builds_.contains(sighting.stamp))
    setup_.library().note_entry(sighting.offset);

  if (sighting.kind == Sighting::Kind::executed && is_delivered) {
    attempt_.was_executed = true;
    attempt_.was_executed_by_host |= execution_.is_host(sighting.process);
    attempt_.was_called |= sighting.is_a_call;
  }
  if (sighting.kind == Sighting::Kind::loaded) {
    copies_.note_loaded(sighting.path);
    if (is_delivered) note_attempt(std::max(sighting.time, attempt_.delivered));
  }
  if (sighting.kind == Sighting::Kind::opening) {
    const Path name = Path(sighting.path).filename();
    if (name != file_.path().filename() && name != Path(setup_.options().module).filename()) return;
    if (sighting.time < attempt_.delivered) return;
    note_attempt(sighting.time);
    sighting.stamp = attempt_.stamp;
  }
  if (listener_ && (sighting.stamp == 0 || are_of_one_run(sighting.stamp, last_stamp_))) listener_(sighting);
}

void Engine::pump() {
  if (watching_.observer != nullptr) watching_.observer->serve();
  const std::string logged = streams_.drain();
  if (watching_.sanitizers != nullptr) watching_.sanitizers->note_output(logged);
  if (file_.was_read()) note_attempt(Clock::now());
  for (Sighting& sighting : board_.take_new()) take(std::move(sighting));
}

// A server may leave its first process and go on in the background.
bool Engine::has_ended() {
  const auto exit = processes_.exit();
  if (!exit) return false;
  const bool may_go_on = exit->succeeded() && execution_.host() == 0;
  return may_go_on ? processes_.all().empty() : !execution_.has_live_loader();
}

// The exit is read first, so that all that happened before it is taken in.
Engine::Ending Engine::wait(const std::function<bool(Clock::duration)>& has_come,
                            const std::function<Clock::duration()>& limit) {
  OwnClock clock;
  for (auto next_look = Clock::now();;) {
    const bool is_over = has_ended();
    pump();
    if (is_over) return Ending::engine_ended;
    if (has_come(clock.elapsed())) return Ending::came;
    if (DeferredInterrupt::has_come()) throw ToolError("the run was interrupted");
    if (const auto now = Clock::now(); now >= next_look) {
      clock.advance(activity_of(processes_.all()));
      next_look = now + std::max<Clock::duration>(10ms, 20 * (Clock::now() - now));
    }
    if (clock.elapsed() > limit()) return Ending::timed_out;

    board_.arm();
    if (watching_.observer == nullptr) {
      std::this_thread::sleep_for(watching_.interval);
    } else {
      os::WaitSet waits;
      watching_.observer->watch_in(waits);
      waits.wait(1ms);
    }
    if (may_be_starting_) requests_.keep_asking(execution_.host());
    if (setup_.options().has_exercise()) requests_.keep_exercising(execution_.host(), execution_.last_play());
  }
}

void Engine::idle(Clock::duration time) {
  const auto end = Clock::now() + time;
  wait([&](Clock::duration) { return Clock::now() >= end; }, [] { return Clock::duration::max(); });
}

void Engine::commit(int process) {
  const Execution::Streak streak = execution_.streak_of(process);
  execution_.commit(attempt_.stamp, process);
  attempt_.first_ran = streak.first;
  const std::vector<Execution::Image> images = execution_.images_of(process);
  const auto image = std::ranges::find(images, attempt_.stamp, &Execution::Image::stamp);
  if (!listener_) return;
  listener_({.kind = Sighting::Kind::executed,
             .process = process,
             .thread = process,
             .time = streak.last,
             .stamp = attempt_.stamp,
             .base = image != images.end() ? image->base : 0,
             .is_a_call = true});
}

// The span keeps a first trial from being taken for play, and a constructor if nothing shows where that ends.
Engine::Ending Engine::await_start(Start start) {
  int process = 0;
  const auto runs = [&](Clock::duration) {
    const auto span = execution_.looks_symbols_up() ? 40ms : 1000ms;
    process = execution_.process_running(attempt_.stamp, start == Start::sure ? span : span / 20);
    return process != 0;
  };
  const Ending ending = wait(runs, [&] { return setup_.pace().start_deadline(); });
  if (ending == Ending::came) commit(process);
  return ending;
}

Engine::Ending Engine::await_running(Clock::duration span, Clock::duration extra_time,
                                     const std::function<bool()>& is_hopeless) {
  Pace& pace = setup_.pace();
  span = std::max({span, pace.usual_frame() / 2, Clock::duration(1ms)});
  int process = 0;
  std::optional<Clock::duration> noticed_after;
  const auto runs = [&](Clock::duration own_time) {
    if (attempt_.noticed && !noticed_after) noticed_after = own_time;
    process = execution_.process_running(attempt_.stamp, span);
    return process != 0;
  };
  const auto limit = [&] {
    if (is_hopeless && is_hopeless()) return Clock::duration::min();
    const Clock::duration usual = pace.reload_deadline() + span + extra_time;
    if (is_stalled()) return usual + pace.grace_for_a_stall();
    return noticed_after ? std::min(usual, *noticed_after + pace.attempt_deadline() + span + extra_time) : usual;
  };

  Ending ending = wait(runs, limit);
  if (ending == Ending::timed_out) process = execution_.process_running(attempt_.stamp, span, true);
  if (ending == Ending::timed_out && process != 0) ending = Ending::came;
  if (ending == Ending::timed_out) pace.note_miss();
  if (ending != Ending::came) return ending;

  commit(process);
  if (!std::exchange(was_disturbed_, false)) pace.note_reload(attempt_.first_ran - attempt_.delivered);
  return ending;
}

// Old code that goes on shows nothing of a load in the background, so a reload's usual time must pass too.
void Engine::await_refusal(const std::function<bool()>& has_come_far_enough) {
  const Pace& pace = setup_.pace();
  was_disturbed_ = true;
  const auto was_dealt_with = [&](Clock::duration own_time) {
    return has_come_far_enough() && own_time >= pace.usual_latency() * 3 / 2;
  };
  if (wait(was_dealt_with, [&] { return pace.reload_deadline(); }) != Ending::engine_ended) await_calls();
}

// A damaged file may happen to run, and an engine may go on with the old code in a new process.
void Engine::await_calls() {
  const Pace& pace = setup_.pace();
  execution_.break_streaks();
  int with_new_code = 0;
  int with_old_code = 0;
  const auto is_called = [&](Clock::duration) {
    with_new_code = execution_.process_running(attempt_.stamp, pace.usual_frame() / 2);
    with_old_code = execution_.process_running(execution_.running(), {});
    return with_new_code != 0 || with_old_code != 0;
  };
  const auto limit = [&] {
    if (!execution_.has_live_host()) return pace.reload_deadline();
    return std::max(pace.longest_frame(), 2 * pace.usual_latency());
  };
  if (wait(is_called, limit) != Ending::came) return;
  if (with_new_code != 0) {
    commit(with_new_code);
  } else if (!execution_.has_live_host()) {
    execution_.commit(execution_.running(), with_old_code);
  }
}

void Engine::ask_to_end() {
  listener_ = nullptr;
  if (has_ended() || execution_.host() == 0) return;
  processes_.signal(processes_.engine_above(execution_.host()), SIGTERM);
  const auto deadline = Clock::now() + (is_stalled() ? 50ms : 500ms);
  for (; !processes_.all().empty() && Clock::now() < deadline; std::this_thread::sleep_for(1ms)) pump();
}

bool Engine::is_stalled() const {
  return Clock::now() - std::max(execution_.last_play(), attempt_.delivered) > setup_.pace().longest_frame();
}

bool Engine::has_mapped_the_file() const {
  const auto status = os::status_of(file_.path());
  return status && std::ranges::any_of(regions_of(execution_.host()), [&](const Region& region) {
           return region.inode == status->inode && !region.is_deleted;
         });
}

std::string Engine::explain_missing_reload(Ending ending) {
  if (ending == Ending::engine_ended) return "the command ended with " + processes_.exit().value().describe();
  if (attempt_.noticed)
    return "the engine attempted the reload, but the new code did not come to run alone; `swapgate run --module` says "
           "why";
  const std::string text = "the engine attempted no reload: it neither read the new file nor passed it to dlopen; ";
  if (setup_.options().has_trigger())
    return text + "check that the --reload option makes it reload, or give it longer with --reload-timeout";
  return text +
         "if it does not watch the file, say what makes it reload with --reload-signal, --reload-input or "
         "--reload-command; if it is slow to look, give --reload-timeout";
}

std::string Engine::explain_missing_start(Ending ending) {
  const std::string& module = setup_.options().module;
  std::string text = "the engine never loaded " + module +
                     "; check that this is the file which it opens with dlopen, and that it keeps LD_PRELOAD and "
                     "LD_AUDIT, which a static or set-user-id program does not";
  if (attempt_.was_executed) {
    text = concat("the engine loaded ", module, ", but did not go on calling it; ",
                  setup_.options().has_exercise()
                      ? "check that the --exercise option makes it call the module each time"
                      : "if it does that only on request, give --exercise-input or --exercise-command");
  }
  if (ending == Ending::engine_ended)
    text = concat("the command ended with ", processes_.exit().value().describe(), ", and ", text);
  const std::string ending_of_log = last_lines(streams_.log());
  return ending_of_log.empty() ? text : concat(text, "\nIts output ends with:", ending_of_log);
}

}  // namespace swapgate::harness
