#pragma once

#include <vector>

#include "gate/evidence/events.hpp"
#include "gate/oracle/model.hpp"

namespace swapgate::harness {

// Every state that one play has been in, and under which generation: what a recovery may go back to.
class PastStates {
 public:
  struct Moment {
    int generation;
    GameState state;
    bool is_commit;
  };

  PastStates(const Scenario& scenario, bool migrates) : scenario_(scenario), migrates_(migrates) {}

  [[nodiscard]] bool empty() const { return moments_.empty(); }
  [[nodiscard]] const Moment& now() const { return moments_.back(); }
  void clear() { moments_.clear(); }
  // The present state in a generation's schema; a fresh one if there is no history.
  [[nodiscard]] Result<GameState> carried_to(int generation) const;
  void commit(int generation, GameState state) { moments_.push_back({generation, std::move(state), true}); }
  void advance() {
    moments_.push_back({now().generation, after_frame(now().state, scenario_.generation(now().generation)), false});
  }

  // The generations that were committed, newest first.
  [[nodiscard]] std::vector<int> lineage() const;
  [[nodiscard]] std::uint64_t newest_frame_of(int generation) const;
  // With no frame to check it against.
  void rewind_unseen(int generation, std::uint64_t frame);
  // Goes back to a state that this generation had, and says how the witnessed one differs if there is none.
  std::string rewind(int generation, const event::Frame& frame);
  // Commits a generation on top of a state that one of the last few had.
  std::string resume_with(int generation, const event::Frame& frame, std::size_t generations_back);

 private:
  [[nodiscard]] Result<GameState> carried(const Moment& moment, int generation) const;

  const Scenario& scenario_;
  bool migrates_;
  std::vector<Moment> moments_;
};

}  // namespace swapgate::harness
