#include "tools/game/direct_game.hpp"

#include "system/tool_error.hpp"

namespace swapgate::harness {

ModuleCopies::ModuleCopies(SupervisorOptions options, Path module)
    : options_(std::move(options)),
      module_(std::move(module)),
      host_(must(HostBinary(options_.host).facts())),
      store_(must(Store::open(options_.store))) {}

Result<GenerationRef> ModuleCopies::any_but(const std::set<GenerationId>& taken) {
  const std::scoped_lock lock(mutex_);
  for (const GenerationRef& copy : copies_) {
    if (!taken.contains(copy->id)) return copy;
  }
  return store_.publish(module_, *host_).and_then([&](const GenerationRef& copy) {
    return Store::verify(*copy).map([&] { return copies_.emplace_back(copy); });
  });
}

DirectGame::DirectGame(ModuleCopies& copies) : copies_(copies) {
  host_ = must(HostProcess::start(with_own_output(copies.options()), HostBinary(copies.options().host), copies.host(),
                                  control::Kind::start, unmapped_copy("the start"), nullptr));
  require(await_answer(), "the start");
  HostedGame::take_output();
}

// The loader would hand out an image that is still mapped again, with its statics as they are.
GenerationRef DirectGame::unmapped_copy(std::string_view what) {
  std::set<GenerationId> mapped = residents_;
  if (host_) mapped.insert(page().active_generation);
  const auto copy = copies_.any_but(mapped);
  if (!copy) require(refusal(Step::verify, copy.error()), what);
  return *copy;
}

void DirectGame::step(std::uint64_t frames) {
  host_->send({.kind = control::Kind::step, .ticket = 1, .count = frames});
  require(await_answer(), "a frame");
}

void DirectGame::swap_for_itself() {
  host_->send(control::Kind::swap, unmapped_copy("the swap"));
  conclude_swap(await_answer());
}

std::string_view DirectGame::dump() {
  host_->send({.kind = control::Kind::checkpoint, .ticket = 1});
  require(await_answer(), "a checkpoint");
  const auto bytes = host_->blackboard().newest();
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// There is one request at a time.
Outcome DirectGame::await_answer() {
  for (;;) {
    throw_if_interrupted();
    os::WaitSet waits;
    host_->watch_in(waits);
    waits.wait(Watchdog::tick);
    for (int turn = 0; turn < HostProcess::messages_per_turn; ++turn) {
      auto message = host_->receive();
      if (!message) break;
      if (message->kind == control::Kind::done)
        return {message->verdict, message->step, std::move(message->text), message->code};
      if (message->kind != control::Kind::notice) continue;
      if (message->topic == Topic::resident) residents_.insert(message->generation);
      take({message->topic, message->generation, std::move(message->text), message->reason});
    }
    if (const auto death = host_->check())
      take({.topic = Topic::crash, .text = death->orderly ? "the game has quit" : death->report});
  }
}

}  // namespace swapgate::harness
