#pragma once

#include <cstdio>
#include <cstdlib>

namespace swapgate {

// States what the code relies on. It is checked in every build, since going on could give a wrong state or a false
// pass.
inline void invariant(bool holds, const char* statement) noexcept {
  if (holds) return;
  std::fprintf(stderr, "swapgate: this is a bug in Swapgate; it should hold that %s\n", statement);
  std::abort();
}

}  // namespace swapgate
