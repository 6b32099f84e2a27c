#include "swapgate/shipped_game.hpp"

#include "holdings.hpp"
#include "module_call.hpp"

namespace swapgate {

struct ShippedGame::Parts {
  Parts(Blackboard board, RuntimeOptions options)
      : blackboard(std::move(board)), engine(std::move(options), blackboard) {}

  Blackboard blackboard;
  Engine engine;
  Holdings holdings{engine, 1};
  swg_module table{sizeof(swg_module)};
  void* state = nullptr;
  std::uint64_t frame = 0;
};

Result<ShippedGame> ShippedGame::start(decltype(&swg_module_entry) entry, RuntimeOptions options) {
  auto blackboard = Blackboard::create({}, 1);  // It takes no checkpoint.
  if (!blackboard) return pass_on(blackboard);
  auto parts = std::make_unique<Parts>(std::move(*blackboard), std::move(options));
  if (const Reply reply = ask_module(entry, &parts->table); !reply) return fail(reply.explain("the entry"));
  const Reply created = ask_module(parts->table.create, parts->holdings.table(), &parts->state);
  if (!created) return fail(created.explain("create"));
  parts->holdings.commit();
  return ShippedGame(std::move(parts));
}

ShippedGame::ShippedGame(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
ShippedGame::ShippedGame(ShippedGame&&) noexcept = default;

ShippedGame::~ShippedGame() {
  if (!parts_) return;
  if (parts_->table.quiesce != nullptr) ask_module(parts_->table.quiesce, parts_->state);
  if (!parts_->engine.jobs.drain(std::chrono::milliseconds(parts_->engine.settings.drain_deadline_ms))) {
    [[maybe_unused]] const Parts* in_use = parts_.release();  // A job runs on in it.
    return;
  }
  parts_->holdings.begin_retiring();
  parts_->holdings.end(static_cast<bool>(ask_module(parts_->table.destroy, parts_->state)));
}

Result<> ShippedGame::frame() {
  const swg_frame time{++parts_->frame, parts_->engine.options.frame_seconds};
  if (const Reply reply = ask_module(parts_->table.frame, parts_->state, &time); !reply)
    return fail(reply.explain("frame"));
  parts_->holdings.run_callbacks(time.number);
  return {};
}

}  // namespace swapgate
