#pragma once

#include "swapgate/supervisor.hpp"
#include "tools/game/game.hpp"

namespace swapgate::harness {

// A module of the host core's ABI in a host: what it says there, however that host is driven.
class HostedGame : public Game {
 public:
  [[nodiscard]] bool has_swapped() override { return has_swapped_; }
  [[nodiscard]] std::uint64_t digest_of_dump(std::string_view dump) const override;
  [[nodiscard]] std::optional<Difference> compare_dumps(std::string_view expected, std::string_view actual,
                                                        const Tolerance& tolerance) const override;
  std::vector<std::string> take_calls() override;
  std::vector<std::string> take_output() override;
  [[nodiscard]] bool has_run_jobs() const override { return has_run_jobs_; }

  // With what the game printed.
  [[nodiscard]] std::string explain(const Outcome& failure) const;
  // All but logs and calls.
  [[nodiscard]] const std::vector<Notice>& notices() const { return notices_; }
  // The texts of its entries with this reason.
  [[nodiscard]] std::vector<std::string> journal(Reason reason) const;

 protected:
  // So that the host writes to this game's files.
  [[nodiscard]] SupervisorOptions with_own_output(SupervisorOptions options) const;
  // Throws if it tells of a crash.
  void take(const Notice& notice);
  void require(const Outcome& outcome, std::string_view what);
  // A host that holds too many images takes no further one, which is another rule's finding.
  void conclude_swap(const Outcome& outcome);

 private:
  GameOutput output_;
  bool has_swapped_ = false;
  bool has_run_jobs_ = false;
  std::vector<std::string> calls_;
  std::vector<std::string> job_calls_;
  std::vector<Notice> notices_;
};

std::string describe(const Outcome& outcome);

}  // namespace swapgate::harness
