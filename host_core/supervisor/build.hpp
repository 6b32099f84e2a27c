#pragma once

#include "build_log.hpp"
#include "cmake_tree.hpp"
#include "sources.hpp"
#include "support/os/process.hpp"

namespace swapgate {

// One build, from waiting for the tree's lock to a finished artifact. Destroying it ends its processes, and then
// lets go of the lock.
class Build {
 public:
  Build(const BuildOptions& options, Ticket ticket) : options_(options), ticket_(ticket) {}
  Build(const Build&) = delete;
  Build& operator=(const Build&) = delete;
  ~Build();

  // The artifact or the failure, once there is one.
  std::optional<Attempt<os::Path>> advance(std::vector<Event>& events);
  [[nodiscard]] Ticket ticket() const { return ticket_; }
  void watch_in(os::WaitSet& waits) const;

 private:
  enum class Stage : std::uint8_t { locking, reading_preset, configuring, compiling };

  Result<> try_to_begin(std::vector<Event>& events);
  [[nodiscard]] Stage first_working_stage() const;
  [[nodiscard]] os::Command command_for(Stage stage) const;
  Result<> run(Stage stage);
  bool read_output();
  std::optional<Attempt<os::Path>> poll_command();
  [[nodiscard]] Attempt<os::Path> conclude() const;
  [[nodiscard]] bool sources_changed() const { return survey_sources(options_).files != sources_.files; }

  const BuildOptions& options_;
  Ticket ticket_;
  Stage stage_ = Stage::locking;
  bool told_of_waiting_ = false;
  os::OwnedHandle lock_;
  os::OwnedHandle output_;
  std::optional<os::Child> command_;
  BuildLog log_;
  std::string preset_preview_;
  std::vector<std::string> environment_;  // The preset's.
  Sources sources_;
  std::chrono::steady_clock::time_point deadline_;
};

}  // namespace swapgate
