#include "edit_to_frame.hpp"

#include "swapgate/editor.hpp"
#include "system/clock.hpp"
#include "system/files.hpp"
#include "system/tool_error.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::bench {

using namespace harness;

void edit_to_frame(benchmark::State& state, reports::Samples* samples) {
  const TemporaryFolder folder;
  const Path& pond = folder.path();
  run_to_end({.arguments = {"sh", "-c", R"(tar -C "$0" --exclude=./build -c . | tar -x)",
                            BUILD_PREFIX "/share/swapgate/sample"},
              .folder = pond});
  SupervisorOptions options{.host_environment = {"SWAPGATE_HEADLESS=1"}};
  options.build = {.configure_arguments = {"-GNinja", "-Dswapgate_DIR=" BUILD_PREFIX "/lib/cmake/swapgate"}};
  Editor editor({options});
  must(editor.open(must(read_project(pond))));
  const auto await = [&](Ticket ticket) {
    for (;;) {
      for (const Event& event : editor.wait(std::chrono::hours(1))) {
        const auto* answer = std::get_if<Answer>(&event);
        if (answer != nullptr && !answer->outcome.ok()) throw ToolError("{}", answer->outcome.cause);
        if (answer != nullptr && answer->ticket == ticket) return;
      }
    }
  };
  const auto after_an_edit = [&](const auto& work) {
    write_bytes(pond / "pond.cpp", read_bytes(pond / "pond.cpp") + "\n");
    return time_of(work);
  };
  await(editor.reload());
  for ([[maybe_unused]] auto each : state) {
    const double with_reload = after_an_edit([&] { await(editor.reload()), await(editor.step(1)); });
    state.SetIterationTime(with_reload / 1e6);
    (*samples)["edit-to-frame/with-reload"].push_back(with_reload);
    (*samples)["edit-to-frame/bare-build"].push_back(
        after_an_edit([&] { run_to_end({{"cmake", "--build", pond / "build", "--target", "pond", "pond_host"}}); }));
  }
}

}  // namespace swapgate::bench
