// reloader.h for a shipping build: the module is linked in, and runs from the open to the close.
#include <optional>

#include "reloader/c_options.hpp"
#include "reloader/event_queue.hpp"
#include "support/attempt.hpp"
#include "swapgate/shipped_game.hpp"

struct swg_reloader {
  explicit swg_reloader(bool prints) : events(prints) {}

  std::uint64_t refuse() {
    using namespace swapgate;
    events.add(SWG_EVENT_FAILED, ++requests,
               refusal(Step::load, Failure::invalid_request, "the game is linked into this program"));
    return requests;
  }

  swapgate::EventQueue events;
  std::optional<swapgate::ShippedGame> game;
  std::uint64_t requests = 0;
};

swg_reloader* swg_reloader_open(const swg_reloader_options* options, swg_reason* reason) {
  using namespace swapgate;
  auto reloader = std::make_unique<swg_reloader>(!options->is_quiet);
  auto game = runtime_options_in(*options).and_then([&](RuntimeOptions runtime) {
    runtime.on_notice = [&events = reloader->events](const Notice& notice) { events.add(notice); };
    return ShippedGame::start(swg_module_entry, std::move(runtime));
  });
  if (!game) {
    tell_failure(game.error(), reason);
    return nullptr;
  }
  reloader->game.emplace(std::move(*game));
  reloader->events.add(SWG_EVENT_STARTED, 0, {});
  return reloader.release();
}

void swg_reloader_close(swg_reloader* reloader) { delete reloader; }

swg_status swg_reloader_frame(swg_reloader* reloader) {
  using namespace swapgate;
  if (!reloader->game) return SWG_NOT_FOUND;
  const Result<> ran = reloader->game->frame();
  if (ran) return SWG_OK;
  reloader->events.add(SWG_EVENT_HALTED, 0, refusal(Step::frame, ran.error()));
  reloader->game.reset();
  return SWG_FAILED;
}

void swg_reloader_poll(swg_reloader*) {}
uint64_t swg_reloader_reload(swg_reloader* reloader, const char*) { return reloader->refuse(); }
uint64_t swg_reloader_restart(swg_reloader* reloader, const char*) { return reloader->refuse(); }
uint64_t swg_reloader_stop(swg_reloader* reloader) { return reloader->refuse(); }
void swg_reloader_cancel_build(swg_reloader*) {}
bool swg_reloader_next_event(swg_reloader* reloader, swg_event* event) { return reloader->events.take(*event); }
