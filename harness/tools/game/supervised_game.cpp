#include "tools/game/supervised_game.hpp"

#include "system/tool_error.hpp"

namespace swapgate::harness {

SupervisedGame::SupervisedGame(SupervisorOptions options, Path module)
    : supervisor_(must(Supervisor::create(with_own_output(std::move(options))))), module_(std::move(module)) {
  require(reload(module_), "the start");
  HostedGame::take_output();  // The rehearsal has printed too.
}

std::string_view SupervisedGame::dump() {
  require(await(supervisor_.checkpoint()), "a checkpoint");
  const auto snapshot = supervisor_.last_checkpoint();
  return {reinterpret_cast<const char*>(snapshot->bytes.data()), snapshot->bytes.size()};
}

// The supervisor's watchdog sees to it that every request is answered.
Outcome SupervisedGame::await(Ticket ticket) {
  std::optional<Outcome> outcome;
  while (!outcome) {
    throw_if_interrupted();
    for (const Event& event : supervisor_.wait(std::chrono::milliseconds(100))) {
      if (const auto* notice = std::get_if<Notice>(&event)) take(*notice);
      const auto* answer = std::get_if<Answer>(&event);
      if (answer != nullptr && answer->ticket == ticket) outcome = answer->outcome;
    }
  }
  return *outcome;
}

}  // namespace swapgate::harness
