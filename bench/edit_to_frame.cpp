#include "edit_to_frame.hpp"

#include "support/text.hpp"
#include "swapgate/editor.hpp"
#include "system/clock.hpp"
#include "system/files.hpp"
#include "system/tool_error.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::bench {
namespace {

using harness::must;
using harness::ToolError;

// A copy of the sample, which plays as under `swapgate play --watch`.
class WatchedSample {
 public:
  WatchedSample() : editor_(options()) {
    run({"sh", "-c", R"(tar -C "$0" --exclude=./build -c . | tar -x)", BUILD_PREFIX "/share/swapgate/sample"});
    must(editor_.open(must(read_project(folder_.path()))));
    must(editor_.watch());
    await(editor_.reload());
  }

  // Puts a number that no earlier edit had before the first `place`, so that no cache has the result.
  void edit(const char* file, std::string_view place) {
    std::string text = harness::read_bytes(folder_.path() / file);
    const std::size_t position = text.find(place);
    if (position == std::string::npos) throw ToolError("the sample's {} has no '{}' to edit", file, place);
    text.insert(position + place.size(), concat(++edits_, " + "));
    harness::write_bytes(folder_.path() / file, text);
  }

  // The watcher finds the edit by itself.
  void await_new_frame() {
    const auto generation = editor_.supervisor()->active_generation();
    await(editor_.settle());
    if (editor_.supervisor()->active_generation() == generation) throw ToolError("an edit was not swapped in");
    await(editor_.step(1));
  }

  void run(std::vector<std::string> command) const {
    const harness::Finished finished = harness::run_to_end({.arguments = command, .folder = folder_.path()});
    if (!finished.exit.succeeded()) throw ToolError("{} failed: {}", command.front(), finished.output);
  }

 private:
  static EditorOptions options() {
    SupervisorOptions supervisor{.host_environment = {"SWAPGATE_HEADLESS=1"}};
    supervisor.build = {
        .configure_arguments = {"-DCMAKE_CXX_COMPILER=c++", "-Dswapgate_DIR=" BUILD_PREFIX "/lib/cmake/swapgate"}};
    return {supervisor};
  }

  void await(Ticket ticket) {
    for (;;) {
      for (const Event& event : editor_.wait(std::chrono::hours(1))) {
        const auto* answer = std::get_if<Answer>(&event);
        if (answer != nullptr && !answer->outcome.ok()) throw ToolError("{}", answer->outcome.cause);
        if (answer != nullptr && answer->ticket == ticket) return;
      }
    }
  }

  harness::TemporaryFolder folder_;
  Editor editor_;
  unsigned edits_ = 0;
};

}  // namespace

void edit_to_frame(benchmark::State& state, reports::Samples* samples) {
  constexpr std::string_view in_the_gameplay = "koi_colour = ";
  constexpr std::string_view in_the_state = "float speed = ";
  const auto measure = [&](const char* row, const auto& work) {
    return (*samples)[concat("edit-to-frame/", row)].emplace_back(harness::time_of(work));
  };
  WatchedSample sample;
  // The two files are compiled as one, which is the quickest plain way.
  const std::vector<std::string> plain_compile{
      "c++",      "-std=c++20", "-g",       "-shared", "-fPIC",         concat("-I", BUILD_PREFIX, "/include"),
      "-include", "module.cpp", "pond.cpp", "-o",      "build/plain.so"};

  for ([[maybe_unused]] auto each : state) {
    sample.edit("pond.cpp", in_the_gameplay);
    state.SetIterationTime(measure("with-reload", [&] { sample.await_new_frame(); }) / 1e6);
    measure("plain-compile", [&] { sample.run(plain_compile); });

    sample.edit("pond.hpp", in_the_state);
    measure("with-reload-of-the-state", [&] { sample.await_new_frame(); });

    sample.edit("pond.cpp", in_the_gameplay);
    measure("bare-build", [&] { sample.run({"cmake", "--build", "build", "--target", "pond", "pond_host"}); });
    sample.await_new_frame();
  }
}

}  // namespace swapgate::bench
