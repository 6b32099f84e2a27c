#include "driver/author.hpp"
#include "driver/delivery.hpp"
#include "driver/prober.hpp"
#include "system/processes.hpp"
#include "system/text.hpp"

namespace swapgate::harness {
namespace {

using Moment = Sampled::Moment;
using Until = Rig::Until;

constexpr std::uint64_t opening_frames = 3;

class Driver {
 public:
  Driver(const Scenario& scenario, const Subject& subject, const Generator& generator, const DriveOptions& options)
      : scenario_(scenario),
        subject_(subject),
        generator_(generator),
        rig_(scenario_, subject, options),
        courier_(subject, rig_.workspace() / "delivery"),
        author_(rig_, generator),
        prober_(rig_, subject),
        is_handshake_(options.is_handshake) {}

  std::variant<Evidence, Skipped> run() {
    for (const std::string& verb : scenario_.needed_verbs()) {
      if (!rig_.session(0).offers(verb)) return Skipped{fmt::format("the subject has no '{}' verb", verb)};
    }
    try {
      if (is_watched()) author_.start_watching(rig_.session(0), scenario_.generation(1));
      if (scenario_.actions.front().verb != Verb::load || scenario_.actions.front().second) {
        perform({.verb = Verb::load, .argument = std::string(first_generation), .frames = opening_frames});
      }

      const bool has_authoring = scenario_.needed_features().contains("authoring");
      for (const Action& action : scenario_.actions) {
        perform_and_account_for(action);
        if (has_authoring && rig_.session(0).is_launched()) author_.survey(rig_.session(0));
      }
      close();
    } catch (const SubjectLost&) {
      rig_.pump();
    }
    Evidence evidence{scenario_,
                      subject_.exact,
                      generator_.is_sanitized(),
                      !subject_.store.empty(),
                      subject_.keeps_generations,
                      {},
                      rig_.sanitizer_reports(),
                      modules_,
                      rig_.traced()};
    for (Session& session : rig_.sessions()) evidence.plays.push_back(session.take_timeline());
    return evidence;
  }

 private:
  [[nodiscard]] bool is_watched() const { return std::ranges::any_of(scenario_.actions, &Action::is_watched); }

  // A step may find nothing to do, as when play has halted. What it expected has then not been tested.
  void perform_and_account_for(const Action& action) {
    Session& session = rig_.session(action.second ? 1 : 0);
    const std::size_t start = session.timeline().size();
    perform(action);
    const auto passed_on = [&]<class Kind>(std::type_identity<Kind>) {
      std::size_t from = start;
      return has_seen<Kind>(session, from, [&](const Kind& each) { return each.expect == action.expect; });
    };
    if (!subject_.exact || action.verb == Verb::notice) return;
    if ((action.expect.is_of_an_answer() && !passed_on(std::type_identity<Requested>())) ||
        (action.expect.is_of_a_frame() && !passed_on(std::type_identity<Expected>()))) {
      session.record(Acted{Acted::Deed::dropped_expectation});
    }
  }

  void perform(const Action& action) {
    Session& session = rig_.session(action.second ? 1 : 0);
    rig_.pump();
    switch (action.verb) {
      case Verb::load:
      case Verb::reload:
      case Verb::restart:
      case Verb::build: attempt(session, action); break;
      case Verb::edit: edit(action); break;
      case Verb::deliver: deliver_unasked(session, action); break;
      case Verb::damage:
        damage(rig_.store(), scenario_.generation(action.argument), action.by);
        session.record(Acted{Acted::Deed::damaged, scenario_.generation(action.argument).number});
        break;
      case Verb::await:
        prober_.await_all(session);
        prober_.probe(session, action);
        break;
      case Verb::step: step(session, action); break;
      case Verb::pause:
      case Verb::resume:
      case Verb::stop:
      case Verb::cancel: prober_.ask(session, action); break;
      case Verb::collect:
        prober_.ask(session, action);
        prober_.take_sample(session);
        break;
      case Verb::reach: reach(session, action.argument); break;
      case Verb::open: rig_.witness().open_gate(action.argument); break;
      case Verb::kill: kill(session, action); break;
      case Verb::lease: lease(session, action); break;
      case Verb::notice: expect_notice(session, action); break;
      default: author_.perform(session, action); prober_.probe(session, {.frames = 1});
    }
  }

  Path deliver_module(const Action& action) {
    const GenerationPlan& plan = scenario_.generation(action.argument);
    const Artifact artifact = generator_.build(plan);
    modules_[plan.number] = artifact.symbols.empty() ? artifact.cached : artifact.symbols;
    Path file = courier_.deliver(artifact, action);
    rig_.note_delivery(file);
    return file;
  }

  // To a subject that watches its file, that is a reload.
  void deliver_unasked(Session& session, Action action) {
    if (subject_.watches) {
      action.verb = Verb::reload;
      attempt(session, action);
    } else {
      deliver_module(action);
      prober_.probe(session, action);
    }
  }

  void edit(const Action& action) {
    const GenerationPlan& plan = scenario_.generation(action.argument);
    if (edited_ == 0) {
      for (const char* tool : {"cmake", "ninja", "flock"}) Toolchain::version_of({tool});  // Its lack is no finding.
    }
    if (std::exchange(edited_, plan.number) == plan.number) return;
    author_.save_source(plan, action.by.empty() ? "saving" : action.by);
    for (Session& session : rig_.sessions()) session.record(Acted{Acted::Deed::edited, plan.number});
  }

  // Returns the verdict, if it waited for one.
  std::string attempt(Session& session, const Action& action) {
    const Requested request{.verb = action.verb,
                            .generation = scenario_.generation(action.argument).number,
                            .truncated = !action.truncate.empty(),
                            .expect = action.expect,
                            .argument = action.is_watched() ? "watched" : ""};
    std::string_view verb = action.is_watched() ? "settle" : form_of(action.verb).name;
    if (action.verb == Verb::load || action.verb == Verb::reload) verb = session.has_game() ? "reload" : "load";
    if (action.verb == Verb::build) edit(action);
    const Answered answer =
        prober_.ask(session, action, request, verb, action.verb == Verb::build ? Path() : deliver_module(action));
    if (action.wait) prober_.probe(session, action);
    return answer.verdict;
  }

  void step(Session& session, const Action& action) {
    if (!session.has_game() || session.is_halted()) return;
    const bool went_well = prober_.run_frames(session, std::stoull(action.argument), action.expect);
    if (!went_well || action.expect.is_of_a_frame()) prober_.probe(session, action);
  }

  template <class Kind, class Test>
  static bool has_seen(const Session& session, std::size_t& from, Test test) {
    for (; from < session.timeline().size(); ++from) {
      const auto* observation = std::get_if<Kind>(&session.timeline()[from]);
      if (observation != nullptr && test(*observation)) return true;
    }
    return false;
  }

  // If the request ends first, the gate was on no path that the subject takes.
  void reach(Session& session, const std::string& gate) {
    std::size_t from = 0;
    const auto is_reached = [&] {
      return has_seen<Witnessed>(session, from,
                                 [&](const Witnessed& seen) { return seen.event == "gate" && seen.details == gate; });
    };
    const std::uint64_t attempt = session.last_attempt().tag;

    rig_.wait(session, Until::witnessed, "arrival at gate " + gate,
              [&] { return is_reached() || (!session.is_open(attempt) && !session.is_playing() && !is_watched()); });
    prober_.take_sample(session);
  }

  void expect_notice(Session& session, const Action& action) {
    if (!subject_.exact) return;
    std::size_t notices_from = 0;
    std::size_t events_from = 0;
    const auto is_it = [&](const Noticed& notice) {
      return notice.topic == action.argument && contains(notice.text, action.expect.cause);
    };
    rig_.wait(session, Until::witnessed, "notice", [&] {
      return has_seen<Noticed>(session, notices_from, is_it) || !session.is_busy() ||
             has_seen<Witnessed>(session, events_from,
                                 [](const Witnessed& seen) { return seen.event == "build-overlap"; });
    });
    session.record(Expected{action.expect, action.argument});
  }

  void kill(Session& session, const Action& action) {
    if (action.argument == "subject") {
      rig_.kill_subject(session);
    } else if (action.argument == "holder") {
      rig_.kill_holders(false);
    } else if (session.has_game() && !session.is_halted()) {
      session.record(Acted{Acted::Deed::killed_host});
      kill_descendant(session.last_frame().process);
      rig_.pump();
      prober_.probe(session, action);
    }
  }

  void lease(Session& session, const Action& action) {
    if (!session.has_game() || session.is_halted()) return;
    const std::vector<MappedImage> images = session.images().sample();
    const auto running = std::ranges::find(images, session.last_frame().image, &MappedImage::image);
    if (running == images.end()) throw ToolError("'lease' needs a generation that has just run a frame");
    std::vector<int> processes;
    for (const std::string& word : split(prober_.ask(session, action).cause))
      processes.push_back(parse_number<int>(word).value_or(0));
    const std::vector<int> own = descendants_of(session.process_id());
    if (processes.empty() || std::ranges::count(own, processes.front()) == 0)
      throw ToolError("the subject's answer to 'lease' names no process of its own");
    rig_.note_holders(*fs::relative(running->path, rig_.store()).begin(), processes);
  }

  // Whatever happened, a good generation must load, and everything must go.
  void close() {
    rig_.witness().open_all_gates();
    for (std::size_t play = rig_.sessions().size(); play-- > 0;) {
      Session& session = rig_.session(play);
      prober_.await_all(session);
      if (session.is_playing()) prober_.ask(session, {.verb = Verb::pause});
      if (!is_handshake_) load_a_good_generation(session);
      rig_.kill_holders(true);
      if (session.offers("collect")) perform({.verb = Verb::collect, .second = play == 1});
      prober_.ask(session, {.verb = Verb::stop});
      rig_.sample(session, Moment::stopped);
      rig_.shut_down(session);
    }
  }

  // The running generation may have faults yet to fire on its way out, so this can take several tries, or a restart.
  // The oracle judges each answer on the way.
  void load_a_good_generation(Session& session) {
    prober_.probe(session, {});
    for (int tries = 0; tries < recoveries_in_a_row_limit; ++tries) {
      const int running = std::max(session.last_frame().generation, 1);
      const int number = static_cast<int>(scenario_.generations.size()) + 1;
      const GenerationPlan last = scenario_.generation(running);
      scenario_.generations.push_back(
          {fmt::format("closing {}", number), number, (last.behaviour % 3) + 1, last.schema});
      Action action{.verb = Verb::reload, .argument = scenario_.generations.back().name};
      const std::string verdict = attempt(session, action);
      if (verdict == "ok") return;
      if (verdict == "host-failed") continue;
      action.verb = Verb::restart;
      if (session.offers("restart")) attempt(session, action);
      return;
    }
  }

  Scenario scenario_;
  const Subject& subject_;
  const Generator& generator_;
  Rig rig_;
  Courier courier_;
  Author author_;
  Prober prober_;
  bool is_handshake_;
  std::map<int, Path> modules_;
  int edited_ = 0;
};

}  // namespace

std::set<std::string> ask_for_verbs(const Subject& subject, const DriveOptions& options) {
  const Scenario none;
  return Rig(none, subject, options).session(0).verbs().value_or(std::set<std::string>());
}

std::variant<Evidence, Skipped> drive(const Scenario& scenario, const Subject& subject, const Generator& generator,
                                      DriveOptions options) {
  for (const std::string& feature : scenario.needed_features()) {
    if (!subject.supports.contains(feature)) return Skipped{fmt::format("the subject does not support '{}'", feature)};
  }
  const auto reuses_a_path = [](const Action& action) {
    return (action.verb <= Verb::restart || action.verb == Verb::deliver) && (!action.by.empty() || action.same_time);
  };
  if (subject.delivery == Delivery::path && std::ranges::any_of(scenario.actions, reuses_a_path)) {
    return Skipped{"the subject gets a new path for each generation"};
  }
  if (!std::ranges::all_of(scenario.generations,
                           [&](const GenerationPlan& plan) { return generator.can_build(plan); })) {
    return Skipped{"the subject's own build command gives no say in linking"};
  }
  options.environment.push_back("CC=" + quote(generator.toolchain().c));  // For a subject that builds for itself.
  return Driver(scenario, subject, generator, options).run();
}

}  // namespace swapgate::harness
