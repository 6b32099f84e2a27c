// `trace --module`: Swapgate delivers the generations and ends the engine.
#include "subjects/engine/engine.hpp"
#include "targets/linux/processes.hpp"
#include "tools/trace/observer.hpp"
#include "tools/trace/trace.hpp"

namespace swapgate::harness {
namespace {

// Why the reloads could not all be made, or an empty text.
std::string provoke_reloads(Engine& engine, std::uint64_t reloads) {
  using namespace std::chrono_literals;
  if (const auto ending = engine.await_start(); ending != Engine::Ending::came)
    return engine.explain_missing_start(ending);
  for (std::uint64_t done = 0; done < reloads; ++done) {
    engine.deliver_plain();
    engine.ask_for_reload();
    const Engine::Ending ending = engine.await_running(done + 1 == reloads ? 200ms : 20ms);
    if (ending != Engine::Ending::came)
      return concat("at reload ", done + 1, ", ", engine.explain_missing_reload(ending));
  }
  return "";
}

}  // namespace

Review trace_engine(const EngineOptions& options, std::uint64_t reloads) {
  own_descendants();
  const DeferredInterrupt interrupt;
  EngineSetup setup(options);
  TraceObserver observer(options.command.front());
  observer.monitor().look_for_holdups();
  {
    Engine engine(setup, {.streams = EngineStreams::Use::shown, .observer = &observer});
    const std::string obstacle = provoke_reloads(engine, reloads);
    if (!obstacle.empty()) observer.review().unchecked("reloads", obstacle + observer.monitor().mishaps());
  }
  setup.finish();
  observer.monitor().conclude();
  return observer.review();
}

}  // namespace swapgate::harness
