#include "targets/linux/stranger.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include "support/os/process.hpp"

namespace swapgate::harness {

// Its parent ends at once, while this process adopts no orphans.
bool fork_a_stranger(const std::function<void()>& body) {
  int adopts_orphans = 0;
  ::prctl(PR_GET_CHILD_SUBREAPER, &adopts_orphans);
  ::prctl(PR_SET_CHILD_SUBREAPER, 0);
  const int parent = ::fork();
  if (parent == 0) {
    const int stranger = ::fork();
    if (stranger == 0) body();
    ::_exit(stranger > 0 ? 0 : 1);
  }
  const auto has_forked = [](os::Child child) { return child.wait().succeeded(); };
  const bool has_started = parent > 0 && os::Child::adopt(parent).map(has_forked).value_or(false);
  ::prctl(PR_SET_CHILD_SUBREAPER, adopts_orphans);
  return has_started;
}

}  // namespace swapgate::harness
