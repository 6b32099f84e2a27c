#include "targets/wine/mingw.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "swapgate/outcome.hpp"
#include "system/text.hpp"

namespace swapgate::harness {

std::string mingw_program(std::string_view compiler) {
  const std::string plain = concat("x86_64-w64-mingw32-", compiler);
  const auto has_two_kinds = [&](const std::string& folder) {
    return ::access(concat(folder, "/", plain, "-posix").c_str(), X_OK) == 0 ||
           ::access(concat(folder, "/", plain, "-win32").c_str(), X_OK) == 0;
  };
  const char* path = std::getenv("PATH");
  return std::ranges::any_of(split(path != nullptr ? path : "", ":"), has_two_kinds) ? plain + "-posix" : plain;
}

}  // namespace swapgate::harness
