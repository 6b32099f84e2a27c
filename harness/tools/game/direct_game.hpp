#pragma once

#include <mutex>
#include <set>

#include "supervisor/host_process.hpp"
#include "tools/game/hosted_game.hpp"

namespace swapgate::harness {

// Copies of one module, published as they are needed. Games on any thread share them.
class ModuleCopies {
 public:
  ModuleCopies(SupervisorOptions options, Path module);

  [[nodiscard]] const SupervisorOptions& options() const { return options_; }
  [[nodiscard]] const ImageRef& host() const { return host_; }
  Result<GenerationRef> any_but(const std::set<GenerationId>& taken);

 private:
  SupervisorOptions options_;
  Path module_;
  ImageRef host_;
  Store store_;
  std::mutex mutex_;
  std::vector<GenerationRef> copies_;
};

// In a host with no supervisor. A swap is the same in that host, but takes a copy that is published already and is
// not rehearsed, so that thousands of them are affordable.
class DirectGame : public HostedGame {
 public:
  explicit DirectGame(ModuleCopies& copies);

  void step(std::uint64_t frames) override;
  void swap_for_itself() override;
  std::string_view dump() override;
  [[nodiscard]] std::vector<int> processes() const override { return {host_->id()}; }
  [[nodiscard]] std::uint64_t instance_address() const override { return page().saved_instance; }

  [[nodiscard]] const Blackboard::Page& page() const { return host_->blackboard().page(); }

 private:
  GenerationRef unmapped_copy(std::string_view what);
  Outcome await_answer();

  ModuleCopies& copies_;
  std::set<GenerationId> residents_;
  std::unique_ptr<HostProcess> host_;
};

}  // namespace swapgate::harness
