#pragma once

#include "gate/evidence/timeline.hpp"
#include "subjects/engine/engine.hpp"

namespace swapgate::harness {

// Writes what an unmodified engine is seen to do into a timeline, as the specimen would have witnessed it.
class EngineRecorder {
 public:
  // All of these must outlive it.
  EngineRecorder(const Scenario& scenario, const EngineSetup& setup, Engine& engine);
  EngineRecorder(const EngineRecorder&) = delete;
  EngineRecorder& operator=(const EngineRecorder&) = delete;
  ~EngineRecorder() { engine_.listen(nullptr); }

  void name_generation(int number, GenerationStamp stamp) { numbers_[stamp] = number; }
  // The same for each delivery of one generation.
  GenerationStamp stamp_of(int generation);

  void record(Observation observation) { timeline_.push_back(std::move(observation)); }
  // Returns its tag.
  std::uint64_t request(Requested request);
  void sample(Sampled::Moment moment, bool with_files);
  // Whether the engine holds more of anything than it did half way through the samples.
  [[nodiscard]] bool has_anything_grown() const;
  Timeline take_timeline() { return std::move(timeline_); }

 private:
  void take(const Sighting& sighting);
  void witness(const Sighting& sighting, WitnessEvent event);
  void take_execution(const Sighting& sighting);
  void take_crash(const Sighting& crash);

  const Scenario& scenario_;
  const EngineSetup& setup_;
  Engine& engine_;
  Timeline timeline_;
  std::map<GenerationStamp, int> numbers_;
  std::uint64_t requests_ = 0;
  std::vector<Sighting> unloads_;
  std::set<std::pair<int, std::uint64_t>> faulted_;  // Processes and bases, until the next load there.
};

}  // namespace swapgate::harness
