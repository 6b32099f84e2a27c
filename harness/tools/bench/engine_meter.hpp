#pragma once

#include "subjects/engine/engine.hpp"
#include "tools/bench/frame_phase.hpp"
#include "tools/bench/rhythm.hpp"

namespace swapgate::harness {

// Times the reloads of an unmodified engine, from when its module is seen to be executed.
class EngineMeter {
 public:
  // In microseconds.
  struct Reload {
    double to_new_code = 0;  // From the delivery.
    double longest_gap = 0;  // Between two frames. It includes the usual wait.
    double usual_gap = 0;
  };

  // A reason why there is nothing to measure.
  using Obstacle = std::string;

  explicit EngineMeter(EngineSetup& setup);

  std::optional<Obstacle> start();
  tl::expected<Reload, Obstacle> reload();
  [[nodiscard]] int host_process() const { return engine_.execution().host(); }

 private:
  [[nodiscard]] std::vector<Sighting> calls_since(Engine::Clock::time_point time) const;
  std::vector<Sighting> watch_some_frames();
  void learn_the_rhythm();
  bool await_the_rhythm();

  EngineSetup& setup_;
  Engine engine_;
  FramePhase phase_;
  Rhythm rhythm_;                    // It is steady if the engine has a frame limit.
  std::vector<Sighting> sightings_;  // Since the last call before a delivery.
};

}  // namespace swapgate::harness
