// The host core for Windows: built with Clang and tried by cases of its own, and built with GCC and put under the gate.
#include <gmock/gmock.h>

#include "scratch.hpp"
#include "support/text.hpp"
#include "system/text.hpp"
#include "targets/linux/processes.hpp"
#include "targets/wine/server.hpp"

namespace swapgate::harness {
namespace {

using ::testing::HasSubstr;

class WindowsHost : public ::testing::Test {
 protected:
  static bool has(const char* program) {
    return run_to_end({.arguments = {"sh", "-c", "command -v \"$0\"", program}}).exit.succeeded();
  }

  void SetUp() override {
    if (!Wine::find() || !has("x86_64-w64-mingw32-g++-posix")) GTEST_SKIP() << "Wine or MinGW is not installed";
  }

  const Path prefix = BUILD_PREFIX;
  const Path host_core = prefix / "share/swapgate/source/host_core";
  swapgate::testing::Scratch scratch;
};

TEST_F(WindowsHost, PassesItsOwnCases) {
  if (!has("clang++-19") || !has("ld.lld-19")) GTEST_SKIP() << "Clang 19 or its LLD is not installed";
  const Path tree = prefix / "windows-cases";
  const Path source = fs::canonical(host_core);
  for (const std::vector<std::string>& command :
       {std::vector<std::string>{"cmake", "-S", source / "tests/windows", "-B", tree, "-GNinja", "--toolchain",
                                 source / "cmake/windows-clang.cmake", "-DCMAKE_COMPILE_WARNING_AS_ERROR=ON"},
        {"cmake", "--build", tree}}) {
    const Finished built = run_to_end({.arguments = command});
    ASSERT_TRUE(built.exit.succeeded()) << built.output;
  }

  const WineServer server(*Wine::find(), prefix / "cache", tree / "desktop_holder.exe");
  const auto run = [&](const std::string& name) {
    fs::create_directories(scratch / name);
    return run_to_end(server.command_for({.arguments = {tree / "cases.exe", name}, .folder = scratch / name})).output;
  };
  const std::vector<std::string> names = split(run("--list"), "\r\n");
  ASSERT_THAT(names, ::testing::Contains("ReservesAFreedRange"));
  for (const std::string& name : names) EXPECT_THAT(run(name), ::testing::EndsWith("passed\r\n")) << name;
}

TEST_F(WindowsHost, PassesASampleOfTheGate) {
  std::vector<std::string> command{prefix / "bin/swapgate", "run",   "--subject",    "one-process-windows", "--cache",
                                   prefix / "cache",        "--out", scratch / "out"};
  for (const char* filter : {"swap/code-change", "windows/*", "file/truncated-*", "cleanup/resident-*",
                             "build/crashing-result", "crash/rehearsed-*structor-exception", "crash/init-held"})
    command.push_back(concat("--filter=", filter));
  const Finished finished = run_to_end({.arguments = command});
  EXPECT_TRUE(finished.exit.succeeded()) << finished.output;
  EXPECT_THAT(finished.output, HasSubstr("pass swap/code-change"));
  EXPECT_THAT(finished.output, HasSubstr("pass windows/debugger-attached"));
}

}  // namespace
}  // namespace swapgate::harness
