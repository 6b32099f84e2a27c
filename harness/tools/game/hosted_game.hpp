// A module of the host core's ABI, under a supervisor.
#pragma once

#include "swapgate/supervisor.hpp"
#include "tools/game/game.hpp"

namespace swapgate::harness {

class HostedGame : public Game {
 public:
  HostedGame(SupervisorOptions options, Path module);

  void step(std::uint64_t frames) override;
  void swap_for_itself() override;
  [[nodiscard]] bool has_swapped() override { return has_swapped_; }
  [[nodiscard]] std::string dump() override;
  [[nodiscard]] Fields fields_in(const std::string& dump) const override;
  std::vector<std::string> take_calls() override;
  [[nodiscard]] std::vector<int> processes() const override { return {supervisor_.host_process().value_or(0)}; }

  Outcome reload(const Path& module) { return await(supervisor_.reload(module)); }
  Outcome dry_run(Step last_step) { return await(supervisor_.dry_run(module_, last_step)); }
  void stop() { require(supervisor_.stop(), "stop"); }
  // With what the game printed.
  [[nodiscard]] std::string explain(const Outcome& failure) const;
  // All but logs and calls.
  [[nodiscard]] const std::vector<Notice>& notices() const { return notices_; }
  // The texts of its entries with this reason.
  [[nodiscard]] std::vector<std::string> journal(Reason reason) const;

 private:
  Outcome await(Ticket ticket);
  void require(Ticket ticket, std::string_view what);
  void take(const Notice& notice);

  [[nodiscard]] Path log_file() const { return folder_.path() / "host.log"; }

  TemporaryFolder folder_;
  Supervisor supervisor_;
  Path module_;
  bool has_swapped_ = false;
  std::vector<std::string> calls_;
  std::vector<std::string> job_calls_;
  std::vector<Notice> notices_;
};

std::string describe(const Outcome& outcome);

}  // namespace swapgate::harness
