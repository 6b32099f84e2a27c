// Keeps the user's library safe while generations take its place.
#pragma once

#include "subjects/engine/generations.hpp"

namespace swapgate::harness {

// The name that a generation is written under before it is renamed to the module's.
Path staging_name_for(const Path& module);

// Whether something other than Swapgate has written the file that is there now. `original` is the user's library.
bool is_written_by_a_build(const Path& module, std::string_view original);

// Renames the library to a hidden name beside it, and never writes to it. If this process is killed, a guardian puts it
// back, once every process that was forked from this one has ended. After a power cut the next run does.
class SetAside {
 public:
  // Throws if another run has this file.
  explicit SetAside(const Path& module);
  SetAside(const SetAside&) = delete;
  SetAside& operator=(const SetAside&) = delete;
  ~SetAside();

  // For a run that leaves the file in its place: puts back what an earlier run could not, or throws if one is under
  // way.
  static void recover(const Path& module);

  // With its links followed.
  [[nodiscard]] const Path& module() const { return module_; }
  [[nodiscard]] Path original() const;
  // No engine may run any more. Throws if a build has replaced the file, which then stays.
  void put_back();

 private:
  void start_guardian();

  Path module_;
  os::OwnedHandle lock_;  // On the original.
  os::OwnedHandle lifeline_;
};

}  // namespace swapgate::harness
