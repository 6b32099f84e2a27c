#include "gate/driver/engine_driver.hpp"

#include "gate/driver/engine_recorder.hpp"
#include "subjects/hang_detector.hpp"

namespace swapgate::harness {
namespace {

using namespace std::chrono_literals;
using Clock = Engine::Clock;
using Ending = Engine::Ending;

// The last good generation of a plain scenario must run alone for this long, since a slow entry call is no frame.
constexpr auto closing_span = 400ms;
// An engine may try a module that hangs for this long, before it gives up on it.
constexpr auto time_for_a_trial = 12s;
constexpr auto repetition_time = 8s;
constexpr std::size_t fewest_repetitions = 30;

// Carries out one scenario's steps.
class EngineDriver {
 public:
  EngineDriver(Scenario scenario, EngineSetup& setup, Engine& engine, Repetition repetition)
      : scenario_(std::move(scenario)),
        setup_(setup),
        engine_(engine),
        repetition_(repetition),
        is_repetitive_(scenario_.is_repetitive()),
        recorder_(scenario_, setup, engine) {}

  Evidence run(const Subject& subject) {
    if (begin() && perform_all() && (last_ran_ || load_a_good_generation()) && is_repetitive_) watch_it_idle();
    if (engine_.has_lost_sightings()) recorder_.record(Unseen{"the engine did more at once than could be recorded"});
    return {.scenario = scenario_, .subject = subject, .plays = {recorder_.take_timeline()}};
  }

 private:
  bool begin() {
    recorder_.name_generation(1, engine_.attempt().stamp);
    if (engine_.execution().running() != 0) {
      engine_.await_calls();
    } else if (const Ending ending = engine_.await_start(); ending != Ending::came) {
      recorder_.record(Unseen{engine_.explain_missing_start(ending)});
      return false;
    }
    engine_.has_lost_sightings();
    recorder_.sample(Sampled::Moment::settled, is_repetitive_);
    return true;
  }

  // Each of these returns whether the scenario can go on.
  bool perform_all() {
    for (std::size_t done = 0; done < scenario_.actions.size(); ++done) {
      const bool is_late = repetition_ == Repetition::for_some_seconds && Clock::now() - started_ > repetition_time;
      if (is_repetitive_ && is_late && done >= fewest_repetitions) break;
      if (!perform(scenario_.actions[done], done + 1 == scenario_.actions.size())) return false;
      if (is_repetitive_) recorder_.sample(Sampled::Moment::settled, true);
    }
    return true;
  }

  bool perform(const Action& action, bool is_last) {
    if (action.verb == Verb::step) {
      engine_.await_calls();
      return is_alive();
    }
    const GenerationPlan& plan = scenario_.generation(action.argument);
    const bool is_damaged = !action.truncate.empty() || action.manner().deletes;
    const bool is_superseded = action.verb == Verb::deliver && action.frames == 0;
    const bool is_running = recorder_.stamp_of(plan.number) == engine_.execution().running();
    const bool is_good = !is_damaged && plan.is_plain();
    const Requested request{.verb = Verb::reload,
                            .generation = plan.number,
                            .is_cut_short = is_damaged,
                            .is_deleted = action.manner().deletes,
                            .has_same_time = action.same_time,
                            .must_run = is_good && !is_running && !is_superseded};
    const std::uint64_t tag = recorder_.request(request);
    last_ran_ = false;
    if (!deliver(plan, action)) return false;
    if (request.must_run) return await_good(tag, is_last && !has_met_a_bad_one_ && !is_repetitive_);

    if (!is_superseded) await_refusal(plan, action);
    has_met_a_bad_one_ = !is_good || has_met_a_bad_one_;
    recorder_.record(Watched{.tag = tag});
    return is_alive();
  }

  // A copy onto a mapped file empties it first. Whether a frame falls into that moment must not be left to chance.
  bool deliver(const GenerationPlan& plan, const Action& action) {
    const GenerationStamp stamp = recorder_.stamp_of(plan.number);
    const Alteration alteration = alteration_for(plan, setup_.library());
    if (action.manner().way == Delivery::overwrite && engine_.has_mapped_the_file()) {
      recorder_.record(Acted{Acted::Deed::overwrote_loaded_file, plan.number});
      engine_.deliver(stamp, alteration, {.truncate = "0", .way = Delivery::overwrite, .has_same_time = true});
      engine_.await_calls();
      if (!is_alive()) return false;
    }
    engine_.deliver(stamp, alteration, action.manner());
    engine_.ask_for_reload();
    return true;
  }

  void await_refusal(const GenerationPlan& plan, const Action& action) {
    const Engine::Attempt& attempt = engine_.attempt();
    const bool may_go_unread =
        action.manner().deletes || action.truncate == "0" || attempt.stamp == engine_.execution().running();
    engine_.await_refusal([&] {
      if (plan.fault) return plan.fault->place == "constructor" ? attempt.was_executed : attempt.was_called;
      return attempt.noticed || may_go_unread;
    });
    if (plan.hangs() && attempt.was_executed) hanging_ = attempt.was_executed_by_host ? Hanging::host : Hanging::trial;
  }

  // A hang can be proven only while no code runs and the new file is not even read.
  bool is_proven_to_hang(HangDetector& detector) {
    if (!engine_.is_stalled() || engine_.attempt().noticed || Clock::now() < next_look_) return false;
    next_look_ = Clock::now() + 50ms;
    const HangDetector::Circumstances circumstances{
        .is_in_planted_hang = hanging_ == Hanging::host,
        .is_provoked = has_met_a_bad_one_,
        .slowest_answer = std::chrono::ceil<std::chrono::milliseconds>(setup_.pace().usual_latency()),
        .patience = 24h};
    return setup_.pace().is_learnt() && detector.look(activity_of(engine_.processes().all()), circumstances);
  }

  bool await_good(std::uint64_t tag, bool is_watched_longer) {
    HangDetector detector;
    bool hangs = false;
    const Ending ending =
        engine_.await_running(is_watched_longer ? closing_span : 0ms, hanging_ != Hanging::none ? time_for_a_trial : 0s,
                              [&] { return hangs = is_proven_to_hang(detector); });
    if (ending == Ending::engine_ended) return is_alive();
    if (ending == Ending::timed_out) return note_miss(tag, hangs);

    recorder_.record(Watched{.tag = tag});
    hanging_ = Hanging::none;
    last_ran_ = true;
    return true;
  }

  // Two looks tell a thread that never comes back from one that happens to be at work.
  bool is_stuck() {
    const ProcessActivity before = activity_of({engine_.execution().host()});
    engine_.idle(100ms);
    const ProcessActivity after = activity_of({engine_.execution().host()});
    const bool spins = after.processor_time - before.processor_time >= 20ms && before.is_working && after.is_working;
    return after.effects == before.effects && (spins || (before.is_deadlocked && after.is_deadlocked));
  }

  bool note_miss(std::uint64_t tag, bool hangs) {
    if (!engine_.attempt().noticed && !setup_.pace().is_learnt()) {
      recorder_.record(Unseen{engine_.explain_missing_reload(Ending::timed_out)});
    } else if (!engine_.execution().has_live_host() && engine_.is_stalled()) {
      recorder_.record(Lost{.way = Lost::Way::died, .what = "the process that played ended, and none took over"});
    } else if (hangs || (engine_.is_stalled() && (hanging_ == Hanging::host || is_stuck()))) {
      recorder_.record(Lost{.way = Lost::Way::hung, .what = "the engine hangs"});
    } else if (engine_.is_stalled() && hanging_ == Hanging::trial && !engine_.attempt().was_executed) {
      recorder_.record(Lost{.way = Lost::Way::hung, .what = "the engine waits for its trial without end"});
    } else {
      recorder_.record(Watched{.tag = tag, .has_timed_out = true});
    }
    return false;
  }

  bool is_alive() {
    if (!engine_.has_ended()) return true;
    engine_.idle({});
    const os::Exit exit = engine_.processes().exit().value();
    if (exit.succeeded() && !has_met_a_bad_one_) {
      recorder_.record(Unseen{"the engine ended by itself; give a command that runs until it is stopped"});
    } else {
      recorder_.record(Lost{.way = Lost::Way::died,
                            .what = "the engine ended with " + exit.describe(),
                            .is_a_clean_exit = exit.succeeded()});
    }
    return false;
  }

  bool load_a_good_generation() {
    const int number = static_cast<int>(scenario_.generations.size()) + 1;
    scenario_.generations.push_back({.name = concat("closing-", number), .number = number, .behaviour = 1});
    scenario_.actions.push_back({.verb = Verb::reload, .argument = scenario_.generations.back().name});
    return perform(scenario_.actions.back(), true);
  }

  // A game may grow by itself. The slopes are taken over a third of the scenario, so it is left alone for as long.
  void watch_it_idle() {
    if (!recorder_.has_anything_grown()) return;
    const Clock::duration time = (Clock::now() - started_) / 3;
    recorder_.sample(Sampled::Moment::idle, true);
    engine_.idle(time);
    if (is_alive()) recorder_.sample(Sampled::Moment::idle, true);
  }

  enum class Hanging : std::uint8_t { none, trial, host };

  Scenario scenario_;
  EngineSetup& setup_;
  Engine& engine_;
  Repetition repetition_;
  bool is_repetitive_;
  EngineRecorder recorder_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point next_look_;
  Hanging hanging_ = Hanging::none;
  bool last_ran_ = false;  // The last delivery was good, and has come to run.
  bool has_met_a_bad_one_ = false;
};

Alteration damage_of(const GenerationPlan& plan) {
  return {.trait = plan.traits.empty() ? "" : plan.traits.front(),
          .fault = plan.fault ? plan.fault->kind : "",
          .place = plan.fault ? plan.fault->place : ""};
}

bool is_a_change_to_a_binary(const GenerationPlan& plan) {
  const bool is_simple_fault =
      !plan.fault || *plan.fault == FaultPlan{.kind = plan.fault->kind, .place = plan.fault->place};
  return plan.schema == SchemaPlan() && !plan.hold_point && plan.build_fault.empty() && plan.traits.size() <= 1 &&
         is_simple_fault && damage_of(plan).is_known();
}

bool needs_only_a_file(const Action& action) {
  const bool has_plain_verb = action.verb == Verb::reload || action.verb == Verb::deliver || action.verb == Verb::step;
  return has_plain_verb && action.wait && action.file.empty() && !action.second;
}

}  // namespace

Alteration alteration_for(const GenerationPlan& plan, const UserLibrary& library) {
  return plan.is_plain() ? Alteration{.is_next_build = library.has_next_build() && plan.behaviour == 2}
                         : damage_of(plan);
}

bool can_be_done_to_a_binary(const Scenario& scenario) {
  return scenario.settings.empty() && scenario.generation(1).is_plain() &&
         std::ranges::all_of(scenario.generations, is_a_change_to_a_binary) &&
         std::ranges::all_of(scenario.actions, needs_only_a_file);
}

Evidence drive_engine(const Scenario& scenario, const Subject& subject, EngineSetup& setup, Engine& engine,
                      Repetition repetition) {
  return EngineDriver(scenario, setup, engine, repetition).run(subject);
}

}  // namespace swapgate::harness
