// Drives the real runtime through any sequence of frames, swaps, failures and restarts, beside a plain model.
#include <array>

#include "puppet.hpp"
#include "target.hpp"

namespace {

using namespace swapgate;
using namespace swapgate::testing;
using fuzz::Choices;

enum class Misdeed : std::uint8_t { none, write_shared, stage_callback, stage_job, hoard };

class Trial {
 public:
  explicit Trial(Choices& choose) : choose_(choose) { recover(); }

  void move() {
    switch (choose_.below(6)) {
      case 0: frame(); break;
      case 1: REQUIRE(theatre_->runtime.checkpoint().ok()); break;
      case 2: recover(); break;
      default: swap();
    }
  }

  void frame() {
    REQUIRE(theatre_->runtime.frame().ok() && theatre_->instances_alive == 1 && !theatre_->resource_went_wrong);
    REQUIRE(theatre_->running->count == ++count_ && theatre_->running->generation == generation_ &&
            staged_effects_ == 0);
  }

 private:
  void recover() {
    const Snapshot state = theatre_ ? theatre_->newest_checkpoint() : Snapshot{};
    theatre_.reset();
    theatre_ = std::make_unique<PuppetRuntime>(
        PlaySettings{.checkpoint_interval_frames = choose_.below(4), .drain_deadline_ms = 60'000});
    theatre_->version = version_;
    REQUIRE(theatre_->start(Origin::recovery, state.bytes).ok());
    count_ = static_cast<std::int64_t>(state.frame);
    generation_ = 1;
    frame();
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
    theatre_->version = 1 + choose_.below(2);
    theatre_->script = [&](Call call, PuppetGame* game) {
      if (call == Call::stage) commit_misdeed(misdeed, *game);
      return fails && call == failing_calls.at(failure) ? SWG_FAILED : SWG_OK;
    };
    const ModuleFile file = theatre_->next_file();
    const Outcome outcome = theatre_->swap(file);
    theatre_->script = {};
    REQUIRE(outcome.ok() == (!fails && misdeed == Misdeed::none && theatre_->version >= version_));
    REQUIRE(outcome.ok() || (outcome.step != Step::none && !outcome.cause.empty()));
    if (!outcome.ok()) return;
    generation_ = file.generation;
    version_ = theatre_->version;
  }

  Choices& choose_;
  std::atomic<int> staged_effects_ = 0;
  std::unique_ptr<PuppetRuntime> theatre_;
  GenerationId generation_ = 0;
  std::int64_t count_ = 0;
  std::uint32_t version_ = 1;
};

}  // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  Choices choose(data, std::min<std::size_t>(size, 96));
  Trial trial(choose);
  while (!choose.empty()) trial.move();
  trial.frame();
  return 0;
}
