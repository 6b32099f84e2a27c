#pragma once

#include "subjects/engine/pace.hpp"
#include "subjects/engine/set_aside.hpp"

namespace swapgate::harness {

// What all the engines that one command starts have in common. It sets the user's file aside, if that is needed.
class EngineSetup {
 public:
  // Throws if the options or the library will not do.
  explicit EngineSetup(EngineOptions options);

  [[nodiscard]] const EngineOptions& options() const { return options_; }
  UserLibrary& library() { return *library_; }
  [[nodiscard]] const UserLibrary& library() const { return *library_; }
  Pace& pace() { return pace_; }
  // Where the user's library can be read meanwhile.
  [[nodiscard]] Path original() const { return aside_ ? aside_->original() : Path(options_.module); }
  // For the engines of this process, one after another.
  [[nodiscard]] Path own_folder() const;
  // Where they find their generations.
  [[nodiscard]] Path module_path() const;
  // Throws if a build has replaced the user's file.
  void finish();

 private:
  EngineOptions options_;
  Pace pace_;
  std::optional<TemporaryFolder> scratch_{std::in_place};
  std::optional<SetAside> aside_;
  std::optional<UserLibrary> library_;
};

}  // namespace swapgate::harness
