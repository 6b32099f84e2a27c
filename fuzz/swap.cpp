// Drives the real runtime through any sequence of frames, swaps, failures, restarts and recoveries, beside a plain
// model.
#include <algorithm>
#include <array>
#include <atomic>
#include <memory>

#include "puppet.hpp"
#include "support/digest.hpp"
#include "target.hpp"

namespace {

using namespace swapgate;
using namespace swapgate::testing;
using fuzz::Choices;

constexpr std::size_t input_limit = 96;
constexpr std::uint32_t checkpoint_intervals = 4;
constexpr std::uint64_t inputs_for_each_with_libraries = 128;

enum class Misdeed : std::uint8_t { none, write_shared, stage_callback, stage_job, hoard };

// Nearly all of the time of a run with libraries goes to the system: to files, the loader and new threads.
enum class Code : std::uint8_t {
  linked,     // A stopped runtime starts again.
  libraries,  // Each generation is a file, and each recovery has a new runtime.
};

PlaySettings settings_with(std::uint32_t checkpoint_interval) {
  return {.checkpoint_interval_frames = checkpoint_interval, .drain_deadline_ms = 60'000};
}

std::shared_ptr<PuppetRuntime> idle_runtime(Code code, std::uint32_t checkpoint_interval) {
  if (code == Code::libraries) return std::make_shared<PuppetRuntime>(settings_with(checkpoint_interval));
  static std::array<std::shared_ptr<PuppetRuntime>, checkpoint_intervals> kept;
  std::shared_ptr<PuppetRuntime>& runtime = kept.at(checkpoint_interval);
  if (!runtime)
    runtime =
        std::make_shared<PuppetRuntime>(settings_with(checkpoint_interval), std::vector<Extension>(), linked_puppet());
  runtime->blackboard.page().checkpoints_published = 0;
  return runtime;
}

// One input's play, and what the model expects of it.
class Trial {
 public:
  Trial(Choices& choose, Code code) : choose_(choose), code_(code) { start({}); }

  void play() {
    while (!choose_.empty()) move();
    frame();
    stop();
  }

 private:
  void move() {
    switch (choose_.below(8)) {
      case 0: frame(); break;
      case 1: REQUIRE(puppet_->runtime.checkpoint().ok()); break;
      case 2: recover(); break;
      case 3: restart(); break;
      case 4: dry_run(); break;
      default: swap();
    }
  }

  void frame() {
    REQUIRE(puppet_->runtime.frame().ok() && puppet_->instances_alive == 1 && !puppet_->resource_went_wrong);
    REQUIRE(puppet_->running->count == ++count_ && puppet_->running->generation == generation_);
    REQUIRE(staged_effects_ == 0);
  }

  ModuleFile next_file() {
    if (code_ == Code::libraries) return puppet_->next_file();
    return {.generation = ++files_, .may_start_threads = false, .may_create_thread_keys = false};
  }

  void start(const Snapshot& state) {
    puppet_ = idle_runtime(code_, choose_.below(checkpoint_intervals));
    puppet_->version = version_;
    const ModuleFile file = next_file();
    REQUIRE(puppet_->start(file, Origin::recovery, state.bytes).ok());
    count_ = static_cast<std::int64_t>(state.frame);
    generation_ = file.generation;
    frame();
  }

  void stop() {
    REQUIRE(puppet_->stop().ok() && puppet_->instances_alive == 0 && staged_effects_ == 0);
    puppet_.reset();
  }

  void recover() {
    const Snapshot state = puppet_->newest_checkpoint();
    stop();
    start(state);
  }

  // A fresh instance takes nothing over, so its version may be any.
  void restart() {
    const bool fails = choose_.below(2) == 0;
    puppet_->version = 1 + choose_.below(2);
    if (fails) puppet_->script = failing(Call::validate);
    const ModuleFile file = next_file();
    Handover handover = puppet_->runtime.restart(puppet_->runtime.load(file).value());
    puppet_->script = {};
    puppet_->runtime.unload(std::move(handover.leftover));
    REQUIRE(handover.outcome.ok() == !fails);
    if (fails) return;
    count_ = 0;
    generation_ = file.generation;
    version_ = puppet_->version;
  }

  // A good candidate that is given up after one of its steps changes nothing.
  void dry_run() {
    constexpr std::array steps{Step::load, Step::quiesce, Step::checkpoint, Step::stage, Step::validate};
    ModuleFile file = next_file();
    file.last_step = steps.at(choose_.below(steps.size()));
    puppet_->version = version_;
    const Outcome outcome = puppet_->swap(file);
    REQUIRE(!outcome.ok() && outcome.step == file.last_step);
  }

  void commit_misdeed(Misdeed misdeed, PuppetGame& game) {
    const swg_services& services = *game.services;
    const swg_task effect = [](void* effects) { ++*static_cast<std::atomic<int>*>(effects); };
    swg_handle handle;
    if (misdeed == Misdeed::write_shared) services.resource_write(services.host, game.resource, 0, "garbage", 8);
    if (misdeed == Misdeed::stage_callback)
      services.callback_register(services.host, effect, &staged_effects_, 1, &handle);
    if (misdeed == Misdeed::stage_job) services.job_start(services.host, effect, &staged_effects_, nullptr);
    if (misdeed == Misdeed::hoard)
      REQUIRE(services.resource_create(services.host, 99, 64, nullptr, 0, &handle) == SWG_OK);
  }

  void swap() {
    constexpr std::array failing_calls{Call::entry, Call::quiesce, Call::save, Call::stage, Call::validate};
    const std::uint32_t failure = choose_.below(2 * failing_calls.size());
    const bool fails = failure < failing_calls.size();
    const auto misdeed = static_cast<Misdeed>(choose_.below(fails ? 5 : 2));
    puppet_->version = 1 + choose_.below(2);
    puppet_->script = [&](Call call, PuppetGame* game) {
      if (call == Call::stage) commit_misdeed(misdeed, *game);
      return fails && call == failing_calls.at(failure) ? SWG_FAILED : SWG_OK;
    };
    const ModuleFile file = next_file();
    const Outcome outcome = puppet_->swap(file);
    puppet_->script = {};
    REQUIRE(outcome.ok() == (!fails && misdeed == Misdeed::none && puppet_->version >= version_));
    REQUIRE(outcome.ok() || (outcome.step != Step::none && !outcome.cause.empty()));
    if (!outcome.ok()) return;
    generation_ = file.generation;
    version_ = puppet_->version;
  }

  Choices& choose_;
  Code code_;
  std::atomic<int> staged_effects_ = 0;
  std::shared_ptr<PuppetRuntime> puppet_;
  GenerationId files_ = 0;
  GenerationId generation_ = 0;
  std::int64_t count_ = 0;
  std::uint32_t version_ = 1;
};

}  // namespace

// A quarantine that fits the processor's cache still holds all that one input frees.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" const char* __asan_default_options() { return "quarantine_size_mb=8"; }

// A digest picks the inputs that play with libraries. So a failure repeats, and no mutation can favour the slow way.
int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  size = std::min(size, input_limit);
  Choices choose(data, size);
  Trial(choose, digest_of(data, size) % inputs_for_each_with_libraries == 0 ? Code::libraries : Code::linked).play();
  return 0;
}
