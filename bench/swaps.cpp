// Usage: swapgate-bench [Google Benchmark's options] OUT [SWAPS]
// Writes OUT/bench.json and OUT/swap.trace.json.
// --benchmark_filter=REGEX runs only some cases, such as those of large/1MiB, and --benchmark_list_tests names them.
#include <benchmark/benchmark.h>

#include <cstring>
#include <thread>

#include "edit_to_frame.hpp"
#include "idle_cost.hpp"
#include "references.hpp"
#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "targets.hpp"
#include "targets/linux/processes.hpp"
#include "tools/bench/swap_meter.hpp"

namespace swapgate::bench {
namespace {

using namespace harness;

constexpr std::size_t mebibyte = std::size_t{1} << 20U;
// Between two timed requests. Nobody saves again sooner, and by then the host for the next rehearsal has started.
constexpr std::chrono::milliseconds time_between_saves(20);

Path out;
reports::Samples samples;
reports::Measurements idle_rows;

SupervisorOptions options_in(const TemporaryFolder& folder, std::vector<std::string> environment) {
  return {.host = BENCH_HOST,
          .host_environment = std::move(environment),
          .store = folder.path() / "store",
          .hang_deadline = std::chrono::seconds(60)};
}

double note(benchmark::State& state, double microseconds) {
  state.SetIterationTime(microseconds / 1e6);
  return microseconds;
}

double verified_bulk_swap(SwapMeter& meter, std::size_t bytes) {
  const double stall = meter.swap();
  const auto snapshot = meter.checkpoint();
  swg_value array{};
  must(Checkpoint::parse(snapshot->bytes)).read(0, 0, &array);
  if (array.size != bytes) throw ToolError("the state has the wrong size");
  verify_words({static_cast<const std::uint64_t*>(array.data), bytes / 8}, snapshot->frame);
  return stall;
}

void bulk(benchmark::State& state, const std::string& name, const Path& module, std::size_t bytes) {
  const TemporaryFolder folder;
  SwapMeter meter(options_in(folder, {concat("BENCH_BYTES=", bytes)}), module);
  StopTheWorld baseline(module, bytes);
  TwoCopies floor(bytes);
  for ([[maybe_unused]] auto each : state) {
    samples[concat("stall/", name, "/swapgate")].push_back(note(state, verified_bulk_swap(meter, bytes)));
    samples[concat("stall/", name, "/baseline")].push_back(baseline.swap());
    samples[concat("stall/", name, "/floor")].push_back(floor.copy());
  }
  meter.add_steps(samples, name);
  if (name == "large/1MiB") write_bytes(out / "swap.trace.json", reports::to_trace_events(meter.last_swap()));
}

// The frames have one core to themselves, and never wait.
void unpaced_bulk(benchmark::State& state, const std::string& name, const Path& module, std::size_t bytes) {
  const TemporaryFolder folder;
  SwapMeter meter(options_in(folder, {concat("BENCH_BYTES=", bytes), "BENCH_UNPACED=1"}), module);
  for ([[maybe_unused]] auto each : state) {
    std::this_thread::sleep_for(time_between_saves);
    verified_bulk_swap(meter, bytes);
    note(state, meter.last_time_to_frame());
  }
  meter.add_steps(samples, name + "/unpaced");
  if (name == "large/1MiB") write_bytes(out / "unpaced.trace.json", reports::to_trace_events(meter.last_swap()));
  meter.reload();
  for (int left = 3; left > 0; --left) samples["back-to-back/" + name].push_back(time_of([&] { meter.reload(); }));
}

void objects(benchmark::State& state, std::size_t count) {
  const TemporaryFolder folder;
  SwapMeter meter(options_in(folder, {concat("BENCH_OBJECTS=", count)}), OBJECTS_MODULE);
  ByHand by_hand(count);
  for ([[maybe_unused]] auto each : state) {
    samples[concat("stall/objects/", count, "/swapgate")].push_back(note(state, meter.swap()));
    const auto snapshot = meter.checkpoint();
    const Checkpoint saved = must(Checkpoint::parse(snapshot->bytes));
    std::array<swg_value, 4> last{};
    if (saved.count(1) != count || saved.read(1, count - 1, last.data()) != count || last[2].natural != count)
      throw ToolError("a unit is wrong");
    samples[concat("stall/objects/", count, "/baseline")].push_back(by_hand.save_and_load());
  }
  meter.add_steps(samples, concat("objects/", count));
}

// The module checks its own entities.
void entities(benchmark::State& state, std::size_t count) {
  const TemporaryFolder folder;
  SwapMeter meter(options_in(folder, {concat("BENCH_OBJECTS=", count)}), ENTITIES_MODULE);
  EntitiesByHand by_hand(count);
  for ([[maybe_unused]] auto each : state) {
    samples[concat("stall/entities/", count, "/swapgate")].push_back(note(state, meter.swap()));
    samples[concat("stall/entities/", count, "/baseline")].push_back(by_hand.save_and_load());
  }
  meter.add_steps(samples, concat("entities/", count));
}

// The baseline is the same swap in a host with no resource.
void resources(benchmark::State& state) {
  const TemporaryFolder folder;
  const TemporaryFolder other_folder;
  const std::string bytes = concat("BENCH_BYTES=", mebibyte);
  SwapMeter with(options_in(folder, {bytes, concat("BENCH_RESOURCE_BYTES=", 1024 * mebibyte)}), SMALL_MODULE);
  SwapMeter without(options_in(other_folder, {bytes}), SMALL_MODULE);
  for ([[maybe_unused]] auto each : state) {
    samples["resources/1GiB/with"].push_back(note(state, verified_bulk_swap(with, mebibyte)));
    samples["resources/1GiB/without"].push_back(verified_bulk_swap(without, mebibyte));
  }
}

void recovery_and_checkpoints(benchmark::State& state, const std::string& size, std::size_t bytes) {
  const TemporaryFolder folder;
  SupervisorOptions options = options_in(folder, {concat("BENCH_BYTES=", bytes)});
  options.settings.checkpoint_interval_frames = 2;
  SwapMeter meter(options, SMALL_MODULE);
  for (auto left = state.max_iterations; left > 0; --left)
    samples["periodic-checkpoint/" + size].push_back(meter.await_checkpoint());
  for ([[maybe_unused]] auto each : state) samples["recovery/" + size].push_back(note(state, meter.recover()));
}

// An engine on reloader.h. It is another process, so that this one goes on with one thread.
class OneProcessEngine {
 public:
  // In microseconds.
  struct Swap {
    double stall = 0;
    double to_first_frame = 0;
  };

  explicit OneProcessEngine(std::vector<std::string> environment)
      : channel_(must(os::stream_channel())),
        engine_(must(os::Child::spawn({.arguments = {BENCH_ENGINE, LARGE_MODULE, folder_.path()},
                                       .environment = std::move(environment),
                                       .output = channel_.theirs.get(),
                                       .input = channel_.theirs.get()}))) {
    channel_.theirs = {};
  }
  OneProcessEngine(const OneProcessEngine&) = delete;
  OneProcessEngine& operator=(const OneProcessEngine&) = delete;
  ~OneProcessEngine() {
    channel_.ours = {};
    engine_.wait();
  }

  Swap swap() const {
    must(os::send(channel_.ours.get(), "s", os::Blocking::yes));
    std::array<char, 512> buffer{};
    const std::string_view said(buffer.data(),
                                must(os::receive(channel_.ours.get(), buffer, os::Blocking::yes)).value_or(0));
    std::string_view rest = said;
    const auto stall_ns = parse_number<std::uint64_t>(take_word(rest)).value_or(0);
    const auto to_frame_ns = parse_number<std::uint64_t>(rest).value_or(0);
    if (stall_ns == 0 || to_frame_ns == 0) throw ToolError("the engine did not swap: {}", said);
    return {static_cast<double>(stall_ns) / 1000, static_cast<double>(to_frame_ns) / 1000};
  }

 private:
  TemporaryFolder folder_;
  os::Ends channel_;
  os::Child engine_;
};

void one_process(benchmark::State& state, const std::string& name, std::size_t bytes) {
  const OneProcessEngine engine({concat("BENCH_BYTES=", bytes)});
  StopTheWorld baseline(LARGE_MODULE, bytes);
  for ([[maybe_unused]] auto each : state) {
    const OneProcessEngine::Swap swap = engine.swap();
    samples[concat("stall/", name, "/swapgate")].push_back(note(state, swap.stall));
    samples[concat("stall/", name, "/baseline")].push_back(baseline.swap());
    samples["request-to-frame/" + name].push_back(swap.to_first_frame);
  }
}

void unpaced_one_process(benchmark::State& state, const std::string& name, std::size_t bytes) {
  const OneProcessEngine engine({concat("BENCH_BYTES=", bytes), "BENCH_UNPACED=1"});
  for ([[maybe_unused]] auto each : state) {
    std::this_thread::sleep_for(time_between_saves);
    samples[concat("request-to-frame/", name, "/unpaced")].push_back(note(state, engine.swap().to_first_frame));
  }
}

void run_idle_host(const TemporaryFolder& folder, const std::vector<std::string>& environment) {
  SupervisorOptions options = options_in(folder, environment);
  options.settings.checkpoint_interval_frames = 0;
  Supervisor supervisor = must(Supervisor::create(options));
  supervisor.reload(SMALL_MODULE);
  for (bool has_ended = false; !has_ended;) {
    for (const Event& event : supervisor.wait(std::chrono::hours(1))) {
      const auto* answer = std::get_if<Answer>(&event);
      has_ended |= answer == nullptr || !answer->outcome.ok();
    }
  }
}

void run_idle_engine(const TemporaryFolder& folder, const std::vector<std::string>& environment) {
  run_to_end({.arguments = {BENCH_ENGINE, SMALL_MODULE, folder.path() / "work"}, .environment = environment});
}

void idle(benchmark::State& state, const std::string& row, decltype(&run_idle_host) run) {
  for ([[maybe_unused]] auto each : state) {
    const TemporaryFolder folder;
    const Path file = folder.path() / "cost";
    IdleCost cost;
    write_bytes(file, {reinterpret_cast<const char*>(&cost), sizeof cost});
    run(folder, {"BENCH_BYTES=8", "BENCH_IDLE_FILE=" + file.native()});
    std::memcpy(static_cast<void*>(&cost), read_bytes(file).data(), sizeof cost);
    if (!cost.is_complete || cost.system_calls != 0 || cost.allocations != 0) {
      throw ToolError("idle frames made {} system calls and {} allocations", cost.system_calls, cost.allocations);
    }
    idle_rows[row + "/time"] = {"us", note(state, static_cast<double>(cost.nanoseconds) / 1000 / IdleCost::frames)};
    idle_rows[row + "/system-calls"] = {"count", static_cast<double>(cost.system_calls)};
    idle_rows[row + "/allocations"] = {"count", static_cast<double>(cost.allocations)};
  }
}

void register_all(std::int64_t swaps) {
  const auto add = [](const std::string& name, std::int64_t iterations, auto function, const auto&... arguments) {
    return benchmark::RegisterBenchmark(name.c_str(), function, arguments...)
        ->UseManualTime()
        ->Iterations(iterations)
        ->Unit(benchmark::kMicrosecond);
  };
  // A busy second of the machine, or a lucky layout of one host's memory, then moves only a few of a case's samples.
  const auto add_in_rounds = [&](const std::string& name, auto function, const auto&... arguments) {
    const auto rounds = static_cast<int>(std::min<std::int64_t>(swaps, 10));
    add(name, (swaps + rounds - 1) / rounds, function, arguments...)->Repetitions(rounds)->DisplayAggregatesOnly();
  };
  const std::array sizes{std::pair{"1KiB", std::size_t{1024}}, std::pair{"1MiB", mebibyte},
                         std::pair{"16MiB", 16 * mebibyte}};
  for (const auto& [kind, module] : {std::pair{"small", SMALL_MODULE}, {"large", LARGE_MODULE}}) {
    for (const auto& [size, bytes] : sizes) {
      const std::string name = concat(kind, "/", size);
      add_in_rounds("stall/" + name, bulk, name, Path(module), bytes);
      add_in_rounds(concat("request-to-frame/", name, "/unpaced"), unpaced_bulk, name, Path(module), bytes);
    }
  }
  for (const auto& [size, bytes] : std::span(sizes).first(2)) {
    const std::string name = concat("one-process/", size);
    add_in_rounds("stall/" + name, one_process, name, bytes);
    add_in_rounds(concat("request-to-frame/", name, "/unpaced"), unpaced_one_process, name, bytes);
  }
  for (const std::size_t count : {10'000U, 100'000U}) add_in_rounds(concat("stall/objects/", count), objects, count);
  add_in_rounds("stall/entities/100000", entities, std::size_t{100'000});
  add_in_rounds("resources", resources);
  for (const auto& [size, bytes] : sizes)
    add(concat("recovery/", size), 30, recovery_and_checkpoints, std::string(size), bytes);
  add("idle", 1, idle, std::string("idle-frame"), &run_idle_host);
  add("idle/one-process", 1, idle, std::string("idle-frame/one-process"), &run_idle_engine);
  add("edit-to-frame", 15, edit_to_frame, &samples);
}

}  // namespace
}  // namespace swapgate::bench

int main(int count, char** given) try {
  using namespace swapgate;
  std::string interleaving = "--benchmark_enable_random_interleaving";
  std::vector<char*> arguments(given, given + count++);
  arguments.push_back(interleaving.data());
  benchmark::Initialize(&count, arguments.data());
  const auto swaps = parse_number<std::uint16_t>(count > 2 ? arguments[2] : "200");
  if (count < 2 || swaps.value_or(0) == 0) throw harness::ToolError("usage: swapgate-bench OUT [SWAPS]");
  harness::must(os::make_folders(bench::out = arguments[1]));
  bench::register_all(*swaps);
  if (benchmark::RunSpecifiedBenchmarks() == 0) return 3;
  reports::Measurements rows = reports::percentiles_of(bench::samples);
  rows.merge(bench::idle_rows);
  harness::write_bytes(bench::out / "bench.json", reports::to_bench_json(rows));
  bench::print_targets(rows);
} catch (const std::exception& error) {
  std::fprintf(stderr, "swapgate-bench: %s\n", error.what());
  return 2;
}
