#include "system/installation.hpp"

#include "system/tool_error.hpp"

namespace swapgate::harness {

Installation Installation::of_this_program() {
  return at(fs::read_symlink("/proc/self/exe").parent_path().parent_path());
}

Installation Installation::at(const Path& prefix) {
  const Installation installation{prefix / "libexec/swapgate", prefix / "share/swapgate", prefix / "include"};
  if (!fs::exists(installation.share / "specimen")) {
    throw ToolError("Swapgate's data is not at {}", installation.share.native());
  }
  return installation;
}

std::string_view own_version() { return SWAPGATE_VERSION; }
std::string_view own_preset() { return SWAPGATE_PRESET; }

}  // namespace swapgate::harness
