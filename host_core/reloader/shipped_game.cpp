#include "swapgate/shipped_game.hpp"

#include "reloader/reloader.hpp"

namespace swapgate {
namespace {

Result<> result_of(Outcome outcome) {
  if (outcome.ok()) return {};
  return tl::unexpected(Error{.message = std::move(outcome.cause), .code = outcome.code});
}

}  // namespace

struct ShippedGame::Parts {
  Parts(Blackboard board, RuntimeOptions options, ModuleEntry entry)
      : blackboard(std::move(board)),
        reloader(std::move(options), blackboard, linked_loader(entry), Reloader::Threads::frame_thread_only) {}

  Blackboard blackboard;
  Reloader reloader;
};

Result<ShippedGame> ShippedGame::start(decltype(&swg_module_entry) entry, RuntimeOptions options) {
  auto blackboard = Blackboard::create({.checkpoint_interval_frames = 0}, 1);  // It takes no checkpoint.
  if (!blackboard) return pass_on(blackboard);
  ShippedGame game(std::make_unique<Parts>(std::move(*blackboard), std::move(options), entry));

  Outcome started;
  Reloader& reloader = game.parts_->reloader;
  const ModuleFile linked_in{.generation = 1, .may_start_threads = false, .may_create_thread_keys = false};
  reloader.activate(linked_in, Origin::fresh, [&started](const Outcome& outcome) { started = outcome; });
  reloader.boundary({});
  return result_of(std::move(started)).map([&] { return std::move(game); });
}

ShippedGame::ShippedGame(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
ShippedGame::ShippedGame(ShippedGame&&) noexcept = default;

ShippedGame::~ShippedGame() {
  if (!parts_ || parts_->reloader.end()) return;
  [[maybe_unused]] const Parts* used_by_a_job = parts_.release();
}

Result<> ShippedGame::frame() { return result_of(parts_->reloader.frame()); }

}  // namespace swapgate
