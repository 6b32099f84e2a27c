// Only a project file names a CMake target, and `play` is for Linux. So Windows needs no JSON library.
#include "supervisor/cmake_tree.hpp"

namespace swapgate::cmake_tree {
namespace {

tl::unexpected<Error> only_for_linux() {
  return fail(Failure::invalid_request, "a build by CMake target is only for Linux; give the build's command");
}

}  // namespace

Result<> place_query(const os::Path& /*tree*/) { return only_for_linux(); }

Result<os::Path> find_artifact(const BuildOptions& /*options*/, const std::string& /*target*/) {
  return only_for_linux();
}

std::vector<std::string> environment_in_preview(std::string_view /*preview*/) { return {}; }

}  // namespace swapgate::cmake_tree
