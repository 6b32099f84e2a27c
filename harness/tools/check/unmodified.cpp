// `check --module`: a run of the user's that repeats itself must print the same while its code is reloaded.
#include "subjects/engine/engine.hpp"
#include "swapgate/reports/text.hpp"
#include "system/text.hpp"
#include "targets/linux/processes.hpp"
#include "tools/check/check.hpp"
#include "tools/check/line_filter.hpp"
#include "tools/check/rules.hpp"
#include "tools/check/statics_probe.hpp"

namespace swapgate::harness {
namespace {

using namespace std::chrono_literals;
using Clock = Engine::Clock;
using Ending = Engine::Ending;

constexpr auto plain_run_limit = 1h;
constexpr auto time_between_samples = 20ms;

// One run of the command, from its start to its end.
struct Run {
  std::vector<std::string> lines;
  std::string ending;  // Empty if it did not end.
  std::string log;
  Clock::duration time{};
  bool has_run_the_module = false;
  std::size_t reloads = 0;
  std::string obstacle;   // What kept the module from running, or a reload from coming.
  StaticsSample statics;  // The last that were seen; with reloads, just after one.
};

// Runs the command, with or without reloads.
class Runner {
 public:
  Runner(EngineSetup& setup, const Inspected& module, const std::vector<std::string>& ignored_lines)
      : setup_(setup), module_(module), ignores_(make_line_filter(ignored_lines)) {}

  Run plainly() {
    return play(plain_run_limit, [&](Engine& engine, Run& run) {
      for (engine.idle(time_between_samples); !engine.has_ended() && is_in_time(); engine.idle(time_between_samples))
        sample(engine, run);
    });
  }

  // A reload that does not come is followed by the next all the same.
  Run with_reloads(const Run& plain) {
    return play(30s + (20 * plain.time), [&](Engine& engine, Run& run) {
      while (!engine.has_ended() && is_in_time()) {
        engine.deliver_plain();
        engine.ask_for_reload();
        const Ending ending = engine.await_running();
        if (ending == Ending::came) {
          ++run.reloads;
          sample(engine, run);
        } else if (run.obstacle.empty()) {
          run.obstacle = engine.explain_missing_reload(ending);
        }
      }
    });
  }

 private:
  [[nodiscard]] bool is_in_time() const { return Clock::now() < deadline_; }

  Run play(Clock::duration limit, const std::function<void(Engine&, Run&)>& meanwhile) {
    const Clock::time_point start = Clock::now();
    deadline_ = start + limit;
    Run run;
    Engine engine(setup_, {.streams = EngineStreams::Use::compared});
    const Ending first = engine.await_start(Engine::Start::early);
    run.has_run_the_module = first == Ending::came || engine.attempt().was_called;
    if (first == Ending::came) {
      meanwhile(engine, run);
    } else {
      run.obstacle = engine.explain_missing_start(first);
    }
    if (engine.has_ended()) run.ending = engine.processes().exit().value().describe();
    engine.streams().drain();
    run.lines = lines_to_compare(engine.streams().output());
    run.log = engine.streams().log();
    run.time = Clock::now() - start;
    return run;
  }

  void sample(const Engine& engine, Run& run) const {
    const Execution& execution = engine.execution();
    for (const Execution::Image& image : execution.images_of(execution.host())) {
      if (image.stamp != execution.running() || !setup_.options().next.empty()) continue;
      StaticsSample statics = sample_statics_at(module_, execution.host(), image.base);
      if (!statics.bytes.empty()) run.statics = std::move(statics);
    }
  }

  [[nodiscard]] std::vector<std::string> lines_to_compare(std::string_view output) const {
    std::vector<std::string> lines;
    while (!output.empty()) {
      const std::string_view line = take_word(output, '\n');
      if (!ignores_(line)) lines.emplace_back(line);
    }
    return lines;
  }

  EngineSetup& setup_;
  const Inspected& module_;
  LineFilter ignores_;
  Clock::time_point deadline_;
};

// The first thing in which two runs differ.
struct RunDifference {
  std::string where;
  std::string expected;
  std::string actual;
};

std::optional<RunDifference> first_run_difference(const Run& expected, const Run& actual) {
  const auto [one, other] = std::ranges::mismatch(expected.lines, actual.lines);
  const auto shown = [](const Run& run, auto line) {
    if (line != run.lines.end()) return concat("'", reports::clipped(*line, 300), "'");
    return run.ending.empty() ? std::string("nothing more, and no end") : "the end, with " + run.ending;
  };
  if (one == expected.lines.end() && other == actual.lines.end() && expected.ending == actual.ending)
    return std::nullopt;
  return RunDifference{.where = concat("line ", one - expected.lines.begin() + 1),
                       .expected = shown(expected, one),
                       .actual = shown(actual, other)};
}

bool repeats_itself(const Run& first, const Run& again, Review& review) {
  const auto difference = first_run_difference(first, again);
  if (!difference) return true;
  review.unchecked("transparency",
                   concat("two runs without a reload differ at ", difference->where, ": ", difference->expected,
                          " and ", difference->actual, "; make the run repeat itself, or give --ignore-lines"));
  return false;
}

void report_difference(const Run& plain, const Run& reloaded, const Inspected& module, Review& review) {
  const RunDifference difference = first_run_difference(plain, reloaded).value();
  reports::Finding finding{
      .rule = "transparent",
      .message = concat("with ", reloaded.reloads, " reloads of the same code, ", difference.where,
                        " of the output is ", difference.actual, ", and without them it is ", difference.expected),
      .before = difference.expected,
      .after = difference.actual,
      .cure =
          "keep all that the module's behaviour depends on in the state that crosses a reload; if that line only "
          "announces the reload, give --ignore-lines"};
  if (reloaded.ending != plain.ending) {
    finding.message += reloaded.ending.empty() ? "; it did not end" : "; it ended with " + reloaded.ending;
    finding.cure = "run it under `swapgate trace --module`, which names pointers and threads that outlive their image";
  } else {
    blame_statics(module, statics_reset(plain.statics, reloaded.statics), finding);
  }
  review.error("transparency/output", finding);
}

void compare_runs(Runner& runner, const Inspected& module, Review& review) {
  const Run plain = runner.plainly();
  if (!plain.has_run_the_module) return review.unchecked("play", plain.obstacle);
  if (plain.ending.empty()) return review.unchecked("play", "the command did not end; give one that ends by itself");
  if (!plain.ending.starts_with("exit status"))
    return review.unchecked("play", concat("with no reload at all, the command ended with ", plain.ending));
  if (!repeats_itself(plain, runner.plainly(), review)) return;

  const Run reloaded = runner.with_reloads(plain);
  const bool differs = first_run_difference(plain, reloaded).has_value();
  if (differs && !repeats_itself(plain, runner.plainly(), review)) return;
  if (differs) return report_difference(plain, reloaded, module, review);
  if (reloaded.reloads == 0) {
    return review.unchecked("transparency",
                            "no reload was witnessed, so a longer run is needed, or a trigger: " + reloaded.obstacle);
  }
  review.checked({"plays", "transparent"});
  const std::string compared = plain.lines.empty() ? "the command prints nothing, so only its exit code was compared"
                                                   : concat("all ", plain.lines.size(), " lines were the same");
  review.note("transparency/summary",
              {.rule = "transparent", .message = concat("with ", reloaded.reloads, " reloads, ", compared)});
}

}  // namespace

Review check_engine(const EngineOptions& options, const std::vector<std::string>& ignored_lines) {
  own_descendants();
  const DeferredInterrupt interrupt;
  EngineSetup setup(options);
  Review review(options.command.front(), check_rules());
  const LibraryFile file(setup.original());
  const DebugInfo debug(file.path());
  const Inspected module{file, debug};
  Runner runner(setup, module, ignored_lines);
  compare_runs(runner, module, review);
  setup.finish();
  return review;
}

}  // namespace swapgate::harness
