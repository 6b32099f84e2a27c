// The yardstick is measured on the core of the process that it stands beside.
#include "tools/bench/yardstick.hpp"

#include <gtest/gtest.h>
#include <sched.h>
#include <unistd.h>

#include "targets/linux/activity.hpp"

namespace swapgate::harness {
namespace {

cpu_set_t allowed_cores() {
  cpu_set_t cores{};
  EXPECT_EQ(::sched_getaffinity(0, sizeof cores, &cores), 0);
  return cores;
}

TEST(Yardstick, FindsTheCoreOnWhichAProcessHasRun) {
  const cpu_set_t usual = allowed_cores();
  for (std::size_t core = 0; core < CPU_SETSIZE; ++core) {
    if (!CPU_ISSET(core, &usual)) continue;
    cpu_set_t only{};
    CPU_SET(core, &only);
    EXPECT_EQ(::sched_setaffinity(0, sizeof only, &only), 0);
    EXPECT_EQ(last_core_of(::getpid()), core);
  }
  EXPECT_EQ(::sched_setaffinity(0, sizeof usual, &usual), 0);
}

// Otherwise the hosts that are started later would inherit a single core.
TEST(Yardstick, GivesBackTheCoresThatItHad) {
  const cpu_set_t before = allowed_cores();
  if (CPU_COUNT(&before) < 2) GTEST_SKIP() << "only one core may be used here";
  Yardstick().measure_beside(::getpid());
  const cpu_set_t after = allowed_cores();
  EXPECT_TRUE(CPU_EQUAL(&before, &after));
}

}  // namespace
}  // namespace swapgate::harness
