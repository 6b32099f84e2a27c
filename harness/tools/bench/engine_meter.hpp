#pragma once

#include "subjects/engine/engine.hpp"
#include "tools/bench/frame_phase.hpp"

namespace swapgate::harness {

// Times the reloads of an unmodified engine, from when its module is seen to be executed.
class EngineMeter {
 public:
  // In microseconds.
  struct Reload {
    double to_new_code = 0;  // From the delivery.
    double longest_gap = 0;  // In which no code of the module ran. It includes the usual wait between two frames.
    double usual_gap = 0;
  };

  // A reason why there is nothing to measure.
  using Obstacle = std::string;

  explicit EngineMeter(EngineSetup& setup);

  std::optional<Obstacle> start();
  tl::expected<Reload, Obstacle> reload();
  [[nodiscard]] int host_process() const { return engine_.execution().host(); }

 private:
  EngineSetup& setup_;
  Engine engine_;
  FramePhase phase_;
  Engine::Clock::time_point last_call_;
  Engine::Clock::duration longest_gap_{};
};

}  // namespace swapgate::harness
