#include "gate/driver/handover.hpp"
#include "gate/driver/requester.hpp"
#include "gate/driver/tampering.hpp"
#include "gate/evidence/usage_step.hpp"
#include "gate/scenario/plugin.hpp"
#include "targets/linux/processes.hpp"
#include "targets/linux/sanitizer_reports.hpp"
#include "targets/linux/sanitizer_trouble.hpp"

namespace swapgate::harness {
namespace {

using Until = SubjectRun::Until;

constexpr std::uint64_t opening_frames = 3;

// Carries out one scenario's steps.
class Driver {
 public:
  Driver(const Scenario& scenario, const Subject& subject, const Generator& generator, const DriveOptions& options)
      : scenario_(scenario),
        subject_(subject),
        generator_(generator),
        options_(options),
        run_(scenario_, subject, generator.target(), options),
        handover_(run_, subject, generator.target(), options.folder),
        requester_(run_, subject) {
    const std::set<std::string> features = scenario.needed_features();
    for (const Plugin& plugin : plugins()) {
      if (features.contains(std::string(plugin.feature)))
        plugins_[&plugin] = plugin.make_steps(run_, requester_, generator);
    }
  }

  Evidence run() {
    try {
      perform_all();
      close();
    } catch (const SubjectLost&) {
      run_.pump();
    }
    const std::string logs = run_.logs();
    // A module that brings a sanitizer into a running process is the subject's to refuse.
    const auto brings_its_own = [](const GenerationPlan& plan) { return plan.has("other-sanitizer"); };
    if (std::ranges::none_of(scenario_.generations, brings_its_own)) require_working_sanitizers(logs);
    Evidence evidence{.scenario = scenario_,
                      .subject = subject_,
                      .unobservable = generator_.target().unobservable_rules(),
                      .cures = generator_.target().cures(),
                      .is_sanitized = generator_.is_sanitized(),
                      .is_traced = options_.make_observer != nullptr,
                      .has_lost_events = contains(logs, Witness::failure_mark),
                      .sanitizer_reports = find_sanitizer_reports(logs),
                      .modules = modules_,
                      .traced = run_.traced()};
    for (const Session& session : run_.sessions()) evidence.plays.push_back(session.play().timeline());
    return evidence;
  }

 private:
  // Whether the subject's watcher has yet to build the generation with that gate, which no request stands for.
  [[nodiscard]] bool awaits_the_watcher(const std::string& gate) const {
    return unbuilt_edit_ != nullptr && unbuilt_edit_->hold_point && unbuilt_edit_->hold_point->name == gate &&
           std::ranges::any_of(scenario_.actions, &Action::is_watched);
  }

  // Empty if it names no generation that has one.
  [[nodiscard]] std::string fault_in(const Action& action) const {
    const auto plan = std::ranges::find(scenario_.generations, action.argument, &GenerationPlan::name);
    return plan != scenario_.generations.end() && plan->fault ? plan->fault->kind : "";
  }

  void perform_all() {
    for (const auto& [plugin, steps] : plugins_) steps->begin(run_.session(0), scenario_);
    if (scenario_.actions.front().verb != Verb::load || scenario_.actions.front().second)
      perform({.verb = Verb::load, .argument = std::string(first_generation), .frames = opening_frames});
    do {
      for (Action action : scenario_.actions) {
        action.expect.cause = generator_.target().in_own_words(action.expect.cause, fault_in(action));
        perform_and_account_for(action);
        for (const auto& [plugin, steps] : plugins_) steps->after_step(run_.session(0));
      }
    } while (may_be_gathering_garbage());
  }

  // A collector lets a heap grow for a while, so a slow growth is watched for longer.
  [[nodiscard]] bool may_be_gathering_garbage() {
    constexpr std::size_t enough_requests = 600;
    constexpr std::uint64_t plainly_a_leak_bytes = 16U << 20U;
    constexpr std::uint64_t level_bytes = 16U << 10U;
    if (subject_.exact || subject_.design == Design::patcher || !scenario_.is_repetitive()) return false;
    const Play& play = run_.session(0).play();
    const auto frames = play.events<event::Frame>();
    if (frames.empty() || play.requests().size() >= enough_requests) return false;
    const std::uint64_t halfway = frames[frames.size() / 2].event.heap_bytes;
    const std::uint64_t last = frames.back().event.heap_bytes;
    return last > halfway + level_bytes && last < halfway + plainly_a_leak_bytes;
  }

  // A step may find nothing to do, as when play has halted. What it expected has then not been tested.
  void perform_and_account_for(const Action& action) {
    Session& session = run_.session(action.second ? 1 : 0);
    const Period from_now{.begin = session.play().end()};
    perform(action);
    if (action.verb == Verb::notice) return;
    const Expectation bound = action.expect.binding(subject_.supports);
    const auto carries_it = [&](const auto& each) { return each.what.expect == action.expect; };
    const bool was_asked = std::ranges::any_of(session.play().all<Requested>(from_now), carries_it);
    const bool was_awaited = std::ranges::any_of(session.play().all<Expected>(from_now), carries_it);
    if ((bound.is_of_an_answer() && !was_asked) || (bound.is_of_a_frame() && !was_awaited))
      session.record(Acted{Acted::Deed::dropped_expectation});
  }

  void perform(const Action& action) {
    Session& session = run_.session(action.second ? 1 : 0);
    run_.pump();
    if (!action.hands_over_a_file() && action.verb != Verb::step) handover_.let_go();
    switch (action.verb) {
      case Verb::load:
      case Verb::reload:
      case Verb::restart:
      case Verb::build: attempt(session, action); break;
      case Verb::edit: edit(action); break;
      case Verb::deliver: deliver_unasked(session, action); break;
      case Verb::damage:
        damage(run_.store(), scenario_.generation(action.argument), action.by);
        session.record(Acted{Acted::Deed::damaged, scenario_.generation(action.argument).number});
        break;
      case Verb::await:
        requester_.await_all(session);
        requester_.probe(session, action);
        break;
      case Verb::step: step(session, action); break;
      case Verb::pause:
      case Verb::resume:
      case Verb::stop:
      case Verb::cancel: requester_.ask(session, action); break;
      case Verb::collect:
        requester_.ask(session, action);
        requester_.take_sample(session);
        break;
      case Verb::reach: reach(session, action.argument); break;
      case Verb::open: run_.witness().release(action.argument); break;
      case Verb::kill: kill(session, action); break;
      case Verb::lease: lease(session, action); break;
      case Verb::notice: expect_notice(session, action); break;
      case Verb::debug: handover_.attach_debugger(session); break;
      case Verb::of_plugin:
        plugins_.at(&plugin_with(action.plugin_verb))->perform(session, action);
        requester_.probe(session, {.frames = 1});
        break;
    }
  }

  // Returns its path as the subject spells it.
  std::string deliver_module(Session& session, const Action& action) {
    const GenerationPlan& plan = scenario_.generation(action.argument);
    const Artifact artifact = generator_.build(plan);
    modules_[plan.number] = artifact.symbols.empty() ? artifact.cached : artifact.symbols;
    return handover_.deliver(session, artifact, action.manner(), plan.number);
  }

  // To a subject that watches its file, that is a reload.
  void deliver_unasked(Session& session, Action action) {
    if (subject_.watches) {
      action.verb = Verb::reload;
      attempt(session, action);
    } else {
      deliver_module(session, action);
      requester_.probe(session, action);
    }
  }

  void edit(const Action& action) {
    const GenerationPlan& plan = scenario_.generation(action.argument);
    unbuilt_edit_ = action.verb == Verb::edit ? &plan : nullptr;
    if (std::exchange(edited_, plan.number) == plan.number) return;
    save_source(generator_, scenario_, plan, run_.workspace() / "project", run_.witness().folder() / "next-project",
                action.by.empty() ? "saving" : action.by);
    for (Session& session : run_.sessions()) session.record(Acted{Acted::Deed::edited, plan.number});
  }

  Request attempt(Session& session, const Action& action) {
    Requested request{.verb = action.verb,
                      .generation = scenario_.generation(action.argument).number,
                      .is_cut_short = !action.truncate.empty() || action.manner().deletes,
                      .is_deleted = action.manner().deletes,
                      .is_held = action.manner().is_held,
                      .has_same_time = action.same_time,
                      .is_watched = action.is_watched(),
                      .expect = action.expect};
    std::string_view verb = action.is_watched() ? "settle" : action.form().name;
    if (action.verb == Verb::load || action.verb == Verb::reload) verb = session.now().has_game ? "reload" : "load";
    if (action.verb == Verb::build) edit(action);
    const std::string file = action.verb == Verb::build ? "" : deliver_module(session, action);
    Request made = requester_.ask(session, request, verb, file, action.wait);
    attempts_[{&session, made.tag}] = action;
    if (action.wait) requester_.probe(session, action);
    if (!std::exchange(request.is_held, false)) return made;
    // The file does not change when the linker lets go of it, and must load now.
    handover_.let_go();
    if (made.succeeded()) return made;
    made = requester_.ask(session, request, verb, file);
    attempts_[{&session, made.tag}] = action;
    requester_.probe(session, action);
    return made;
  }

  void step(Session& session, const Action& action) {
    if (!session.now().can_run_frames()) return;
    const bool went_well = requester_.run_frames(session, std::stoull(action.argument), action.expect);
    if (!went_well || action.expect.is_of_a_frame()) requester_.probe(session, action);
  }

  // If the request ends first, the gate was on no path that the subject takes.
  void reach(Session& session, const std::string& gate) {
    const std::uint64_t attempt = session.last_attempt()->tag;
    run_.wait(session, Until::witnessed, "arrival at gate " + gate, [&] {
      const bool is_reached = std::ranges::any_of(session.play().events<event::Held>(),
                                                  [&](const auto& held) { return held.event.name == gate; });
      return is_reached || (!session.owes_answer(attempt) && !session.now().is_playing && !awaits_the_watcher(gate));
    });
    requester_.take_sample(session);
  }

  void expect_notice(Session& session, const Action& action) {
    const bool tells_of_a_recovery =
        action.argument == "crash" || action.argument == "recovered" || action.argument == "halted";
    if (!subject_.supports.contains("notices") || (tells_of_a_recovery && !subject_.supports.contains("recovery")))
      return;
    const Expected expected{.expect = action.expect.binding(subject_.supports), .topic = topic_named(action.argument)};
    run_.wait(session, Until::witnessed, "notice", [&] {
      const Play& play = session.play();
      const bool is_given =
          std::ranges::any_of(play.all<Noticed>(), [&](const auto& notice) { return expected.is_met_by(notice.what); });
      return is_given || !session.is_busy() || !play.events<event::BuildOverlapped>().empty();
    });
    session.record(expected);
  }

  void kill(Session& session, const Action& action) {
    if (action.argument == "subject") {
      run_.kill_subject(session);
    } else if (action.argument == "holder") {
      run_.processes().kill_holders(false);
    } else if (session.now().can_run_frames()) {
      kill_host(session);
      run_.pump();
      requester_.probe(session, action);
    }
  }

  // Only a frame shows which process has taken over from one that has ended. A request may be holding the frames up.
  void kill_host(Session& session) {
    if (!is_alive(session.now().host)) {
      run_.pump();
      if (!session.is_busy()) requester_.probe(session, {.frames = 1});
      if (!is_alive(session.now().host)) return;
    }
    session.record(Acted{Acted::Deed::killed_host});
    kill_descendant(session.now().host);
  }

  void lease(Session& session, const Action& action) {
    if (!session.now().can_run_frames()) return;
    const std::optional<MappedImage> running = session.running_image();
    if (!running) throw ToolError("'lease' needs a generation that has just run a frame");
    std::vector<int> processes;
    for (const std::string& word : split(requester_.ask(session, action).answer.value().cause))
      processes.push_back(parse_number<int>(word).value_or(0));
    const std::vector<int> own = generator_.target().family_of(session.process_id());
    if (processes.empty() || processes.front() == session.process_id() ||
        std::ranges::count(own, processes.front()) == 0)
      throw ToolError("the subject's answer to 'lease' names no process of its own");
    run_.processes().note_holders(*fs::relative(running->file, run_.store()).begin(), processes);
  }

  // Whatever happened, a good generation must load, and everything must go.
  void close() {
    run_.witness().release_all();
    const auto has_hold_point = [](const GenerationPlan& plan) { return plan.hold_point.has_value(); };
    if (std::ranges::any_of(scenario_.generations, has_hold_point)) run_.processes().give_orphans_time_again();
    for (std::size_t play = run_.sessions().size(); play-- > 0;) {
      Session& session = run_.session(play);
      requester_.await_all(session);
      if (session.now().is_playing) requester_.ask(session, {.verb = Verb::pause});
      if (!options_.is_handshake) load_a_good_generation(session);
      if (!subject_.exact) repeat_what_made_it_grow(session);
      run_.processes().kill_holders(true);
      if (session.offers("collect")) perform({.verb = Verb::collect, .second = play == 1});
      requester_.ask(session, {.verb = Verb::stop});
      run_.sample(session, Sampled::Moment::stopped);
      run_.shut_down(session);
    }
  }

  // Only a second time shows whether a thread or a descriptor was made on first use.
  void repeat_what_made_it_grow(Session& session) {
    const auto step = first_usage_step(scenario_, session.play());
    if (!step || step->was_repeated) return;
    const Request made = *step->attempt;
    const GenerationPlan& plan = scenario_.generation(made.generation);
    if (made.succeeded() && (plan.fault || plan.fitness() == Trait::Fitness::hazardous)) return;
    const auto frame_before = session.play().before(made.opened).last_frame;
    if (made.succeeded() && !step->is_ordinary && frame_before) {
      const std::string before = scenario_.generation(session.play().frame_at(*frame_before).by.generation).name;
      requester_.ask(session, {.verb = Verb::stop});
      attempt(session, {.verb = Verb::load, .argument = before});
    }
    if (!step->is_ordinary) {
      Action again = attempts_.at({&session, made.tag});
      again.wait = true;
      again.same_time = false;
      attempt(session, again);
    }
    load_a_good_generation(session);
  }

  // The running generation may have faults yet to fire on its way out, so this can take several tries, or a restart.
  // The oracle judges each answer on the way.
  void load_a_good_generation(Session& session) {
    requester_.probe(session, {});
    for (int tries = 0; tries < recoveries_in_a_row_limit; ++tries) {
      const GenerationPlan last =
          scenario_.generation(session.last_frame() != nullptr ? session.last_frame()->generation : 1);
      const int number = static_cast<int>(scenario_.generations.size()) + 1;
      scenario_.generations.push_back({.name = concat("closing ", number),
                                       .number = number,
                                       .behaviour = (last.behaviour % 3) + 1,
                                       .schema = last.schema});
      Action action{.verb = Verb::reload, .argument = scenario_.generations.back().name};
      const Request made = attempt(session, action);
      if (made.succeeded()) return;
      const auto is_leaving = [&](const auto& fault) { return bears_on(made, fault); };
      const bool was_hindered = std::ranges::any_of(session.play().events<event::Fault>(made.period()), is_leaving);
      if (made.was_answered(Reply::host_failed) || (was_hindered && tries == 0 && !session.offers("restart"))) continue;
      if (session.offers("restart")) {
        action.verb = Verb::restart;
      } else if (made.was_answered(Reply::restart_required) || was_hindered || !last.schema.pointer.empty()) {
        requester_.ask(session, {.verb = Verb::stop});
      } else {
        return;
      }
      attempt(session, action);
      return;
    }
  }

  Scenario scenario_;
  const Subject& subject_;
  const Generator& generator_;
  const DriveOptions& options_;
  SubjectRun run_;
  Handover handover_;
  Requester requester_;
  std::map<const Plugin*, std::unique_ptr<PluginSteps>> plugins_;
  std::map<int, Path> modules_;
  std::map<std::pair<const Session*, std::uint64_t>, Action> attempts_;  // By their tags.
  int edited_ = 0;
  const GenerationPlan* unbuilt_edit_ = nullptr;
};

}  // namespace

std::set<std::string> ask_for_verbs(const Subject& subject, const Target& target, const DriveOptions& options) {
  const Scenario none;
  return SubjectRun(none, subject, target, options).session(0).adapter().verbs().value();
}

Evidence drive(const Scenario& scenario, const Subject& subject, const Generator& generator, DriveOptions options) {
  options.environment.push_back("CC=" + quote(generator.toolchain().c));  // For a subject that builds for itself.
  return Driver(scenario, subject, generator, options).run();
}

}  // namespace swapgate::harness
