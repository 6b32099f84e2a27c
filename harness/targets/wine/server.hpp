#pragma once

#include <string>
#include <vector>

#include "support/os/process.hpp"
#include "system/files.hpp"

namespace swapgate::harness {

// Wine's two programs.
struct Wine {
  Path loader;
  Path server;
  std::string version;
  // What each command starts with. Without its preloader, Wine now and then fails to start because Linux has put
  // the heap at an address that Windows needs. So addresses are not randomised, where the system allows that.
  std::vector<std::string> launcher;

  // Those that WINELOADER and WINESERVER name, or Debian's, or those on the PATH. Nothing if they do not run.
  static std::optional<Wine> find();
};

// A Wine server with a prefix that no other run shares. A keeper process ends it and removes the prefix when this
// object or this process goes. The keeper is no descendant, so the server outlasts each scenario's processes.
class WineServer {
 public:
  // The system files of the prefix are made once, and are kept in the cache. `opener` is the first Windows program.
  WineServer(Wine wine, const Path& cache, const Path& opener);
  WineServer(const WineServer&) = delete;
  WineServer& operator=(const WineServer&) = delete;
  ~WineServer();

  // The command as Linux must start it. A first word that ends in .exe is a Windows program.
  [[nodiscard]] os::Command command_for(os::Command command) const;
  // Throws if it has ended, or if a subject's output shows that Wine could not start a process.
  void require_working(std::string_view output) const;

 private:
  [[noreturn]] void keep(const Path& model, const Path& opener, os::Handle lifeline) const;

  Wine wine_;
  TemporaryFolder folder_;
  os::OwnedHandle lifeline_;
  int keeper_ = 0;
};

// "Z:\tmp\game.dll", of an absolute path.
std::string windows_path(const Path& path);
bool is_windows_process(int process);
// Whether Wine has started this process for its own ends, as it does for a console.
bool is_wines_own(int process);

}  // namespace swapgate::harness
