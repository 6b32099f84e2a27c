#pragma once

#include "tools/game/hosted_game.hpp"

namespace swapgate::harness {

// Under a supervisor, as in `play`: each reload is published and rehearsed.
class SupervisedGame : public HostedGame {
 public:
  SupervisedGame(SupervisorOptions options, Path module);

  void step(std::uint64_t frames) override { require(await(supervisor_.step(frames)), "a frame"); }
  void swap_for_itself() override { conclude_swap(reload(module_)); }
  std::string_view dump() override;
  [[nodiscard]] std::vector<int> processes() const override { return {supervisor_.host_process().value_or(0)}; }

  Outcome reload(const Path& module) { return await(supervisor_.reload(module)); }
  Outcome dry_run(Step last_step) { return await(supervisor_.dry_run(module_, last_step)); }
  void stop() { require(await(supervisor_.stop()), "stop"); }

 private:
  Outcome await(Ticket ticket);

  Supervisor supervisor_;
  Path module_;
};

}  // namespace swapgate::harness
