// Runs the program in a scratch folder.
#pragma once

#include <gmock/gmock.h>

#include "scratch.hpp"
#include "swapgate/reports/writers.hpp"
#include "system/files.hpp"
#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {

using ::testing::HasSubstr;
using Words = std::vector<std::string>;

constexpr const char* program_path = BUILD_PREFIX "/bin/swapgate";

class Program : public ::testing::Test {
 protected:
  [[nodiscard]] os::Command command(Words arguments) const {
    arguments.insert(arguments.begin(), program_path);
    const bool compiles = arguments[1] == "run" || arguments[1] == "explore" || arguments[1] == "replay";
    if (compiles && std::ranges::count(arguments, "--module") == 0 && std::ranges::count(arguments, "--cache") == 0)
      arguments.insert(arguments.end(), {"--cache", BUILD_PREFIX "/cache"});
    return {.arguments = arguments, .environment = environment, .folder = scratch.path()};
  }

  int run(Words arguments) {
    const Finished finished = run_to_end(command(std::move(arguments)));
    output = finished.output;
    return finished.exit.cause == os::Exit::Cause::exited ? finished.exit.code : -1;
  }

  [[nodiscard]] reports::RunResults results() const {
    return reports::from_json(read_bytes(scratch / "swapgate-out/results.json"));
  }

  std::string subject_running(const std::string& script) {
    scratch.write("adapter.sh", script);
    return scratch.write(
        "subject.toml",
        "format = 1\ncommand = ['sh', '{here}/adapter.sh']\ndialect = '{share}/subjects/close-then-open/dialect.c'");
  }

  testing::Scratch scratch;
  Words environment;
  std::string output;
};

}  // namespace swapgate::harness
