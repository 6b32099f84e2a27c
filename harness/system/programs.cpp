#include "system/programs.hpp"

#include <unistd.h>

#include <cstdlib>

#include "system/text.hpp"

namespace swapgate::harness {

bool is_executable_file(const Path& path) {
  std::error_code unknown;
  return fs::is_regular_file(path, unknown) && ::access(path.c_str(), X_OK) == 0;
}

std::optional<Path> find_program(std::string_view name) {
  const char* folders = std::getenv("PATH");
  for (const Path folder : split(folders != nullptr ? folders : "/bin:/usr/bin", ":")) {
    if (is_executable_file(folder / name)) return fs::absolute(folder / name);
  }
  return std::nullopt;
}

}  // namespace swapgate::harness
