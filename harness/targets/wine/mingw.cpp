#include "targets/wine/mingw.hpp"

#include "swapgate/outcome.hpp"
#include "system/programs.hpp"

namespace swapgate::harness {

std::string mingw_program(std::string_view compiler) {
  const std::string plain = concat("x86_64-w64-mingw32-", compiler);
  const bool has_two_kinds = find_program(plain + "-posix") || find_program(plain + "-win32");
  return has_two_kinds ? plain + "-posix" : plain;
}

}  // namespace swapgate::harness
