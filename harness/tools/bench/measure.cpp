#include "tools/bench/measure.hpp"

#include "results/output_folder.hpp"
#include "swapgate/reports/text.hpp"
#include "system/tool_error.hpp"
#include "targets/linux/processes.hpp"
#include "tools/bench/engine_meter.hpp"
#include "tools/bench/swap_meter.hpp"
#include "tools/bench/yardstick.hpp"
#include "tools/game/game_output.hpp"
#include "tools/game/subject_game.hpp"

namespace swapgate::harness {
namespace {

// The subject runs frames only when asked, so all of a reload that it answers before the next frame counts.
double swap_under(SubjectGame& game, const Subject& subject, double usual_step_us) {
  double stall = 0;
  const auto step = [&] { return std::max(time_of([&] { game.step(1); }) - usual_step_us, 0.0); };
  const std::function<void()> meanwhile = [&] { stall = std::max(stall, step()); };
  const double held = game.time_swap(subject.supports.contains("background") ? meanwhile : nullptr);
  stall = std::max(stall, held + step());
  for (const auto deadline = std::chrono::steady_clock::now() + subject.reloads_within; !game.has_swapped();) {
    if (std::chrono::steady_clock::now() > deadline)
      throw ToolError("{} mapped no new copy of the module, so there is no swap to measure", subject.name);
    meanwhile();
  }
  return stall;
}

// The first reload finds every cache cold, and is left out.
std::optional<EngineMeter::Obstacle> measure_engine(const MeasureRequest& request, const std::string& name,
                                                    reports::Samples& samples) {
  const DeferredInterrupt interrupt;
  EngineSetup setup(request.engine);
  {
    EngineMeter meter(setup);
    if (auto obstacle = meter.start()) return obstacle;
    Yardstick yardstick;
    for (std::uint64_t done = 0; done <= request.swaps; ++done) {
      const auto reload = meter.reload();
      if (!reload) return reload.error();
      if (done == 0) continue;
      samples[concat("stall/", name, "/swapgate")].push_back(reload->longest_gap);
      samples[concat("stall/", name, "/yardstick")].push_back(yardstick.measure_beside(meter.host_process()));
      samples["request-to-frame/" + name].push_back(reload->to_new_code);
      samples["frame-to-frame/" + name].push_back(reload->usual_gap);
    }
  }
  setup.finish();
  return std::nullopt;
}

// In several hosts, since one host's layout of memory can make all of its swaps quick or slow.
reports::Measure measure_on_host_core(const MeasureRequest& request, const std::string& name,
                                      const OutputFolder& output, reports::Samples& samples) {
  const Path stock_host = Installation::of_this_program().programs / "swapgate-stock-host";
  const GameOutput game_output;
  const SupervisorOptions options{.host = request.host.empty() ? stock_host : Path(request.host),
                                  .host_environment = {"SWAPGATE_HEADLESS=1"},
                                  .store = game_output.folder() / "store",
                                  .host_log = game_output.errors_file()};
  const std::uint64_t hosts = std::clamp<std::uint64_t>(request.swaps / 10, 1, 10);
  std::vector<double>& stalls = samples[concat("stall/", name, "/swapgate")];
  Yardstick yardstick;
  try {
    for (std::uint64_t host = 1;; ++host) {
      SwapMeter meter(options, request.module);
      while (stalls.size() < request.swaps * host / hosts) {
        stalls.push_back(meter.swap());
        samples[concat("stall/", name, "/yardstick")].push_back(yardstick.measure_beside(meter.host_process()));
      }
      meter.add_steps(samples, name);
      if (host < hosts) continue;
      output.write("swap.trace.json", reports::to_trace_events(meter.last_swap()));
      return {"bytes", static_cast<double>(meter.checkpoint()->bytes.size())};
    }
  } catch (const ToolError& error) {
    throw ToolError("{}", game_output.explain(error.what()));
  }
}

void measure_under_subject(const MeasureRequest& request, const std::string& name, reports::Samples& samples) {
  const Subject subject = find_linux_subject(Installation::of_this_program(), request.subject);
  prepare(subject);
  const Artifact module{read_bytes(request.module)};
  SubjectGame game(subject, module);
  std::vector<double> steps(21);
  for (double& step : steps) step = time_of([&] { game.step(1); });
  Yardstick yardstick;
  for (std::uint64_t done = 0; done < request.swaps; ++done) {
    samples[concat("stall/", name, "/swapgate")].push_back(swap_under(game, subject, reports::percentile(steps, 50)));
    samples[concat("stall/", name, "/yardstick")].push_back(yardstick.measure_beside(game.processes().at(0)));
  }
}

void print_table(const reports::Samples& samples) {
  fmt::print("{:<44} {:>10} {:>10} {:>10}\n", "microseconds", "p50", "p99", "worst");
  for (const auto& [row, times] : samples) {
    const bool has_p99 = times.size() >= reports::least_samples_for_p99;
    fmt::print("{:<44} {:>10.1f} {:>10} {:>10.1f}\n", reports::printable(row), reports::percentile(times, 50),
               has_p99 ? fmt::format("{:.1f}", reports::percentile(times, 99)) : "-", std::ranges::max(times));
  }
}

}  // namespace

reports::ExitCode measure(const MeasureRequest& request) {
  own_descendants();
  const OutputFolder output(request.out, {"bench.json", "swap.trace.json"});
  const std::string name =
      request.name.empty() ? Path(request.module + request.engine.module).stem().native() : request.name;
  reports::Samples samples;
  reports::Measurements rows;
  if (request.engine.is_given()) {
    if (const auto obstacle = measure_engine(request, name, samples)) {
      fmt::print(stderr, "swapgate: nothing was measured: {}\n", reports::clipped(*obstacle));
      return reports::ExitCode::unchecked;
    }
  } else if (request.subject.empty()) {
    rows["state-size/" + name] = measure_on_host_core(request, name, output, samples);
  } else {
    measure_under_subject(request, name, samples);
  }
  print_table(samples);
  rows.merge(reports::percentiles_of(samples));
  output.write("bench.json", reports::to_bench_json(rows));
  return reports::ExitCode::pass;
}

}  // namespace swapgate::harness
