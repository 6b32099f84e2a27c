#pragma once

#include <deque>
#include <memory>
#include <set>

#include "store/store.hpp"
#include "swapgate/supervisor.hpp"

namespace swapgate {

using StateRef = std::shared_ptr<const Snapshot>;

// The newest generations of one play with their last checkpoints: what a recovery can start from.
class RecoveryPoints {
 public:
  struct Point {
    GenerationRef generation;
    StateRef state;       // Null: start fresh.
    bool proven = false;  // It has checkpointed frames of its own.
    int failures = 0;
  };

  // A generation starts from the last state.
  void commit(GenerationRef generation);
  void record(Snapshot snapshot);
  // The first generation is to start from this.
  void begin_with(StateRef state) { last_state_ = std::move(state); }
  // Forgets all but the bans.
  void reset();

  // A proven generation, or the only one, gets a second chance. Others go at once, and their bytes are banned.
  void blame(GenerationId id);
  // The newest point could not be started. The cause may pass, so it is dropped only after several tries.
  void note_failed_start();
  void note_recovery() { last_state_ = points_.back().state; }
  void ban(const Generation& generation) { banned_digests_.insert(generation.code_digest()); }
  [[nodiscard]] bool is_banned(const Generation& candidate) const {
    return banned_digests_.contains(candidate.code_digest());
  }

  // Null once none is left.
  [[nodiscard]] const Point* newest() const { return points_.empty() ? nullptr : &points_.back(); }
  // Outlasts the points, so that a fixed build can go on from it.
  [[nodiscard]] const StateRef& last_state() const { return last_state_; }

 private:
  std::deque<Point> points_;
  StateRef last_state_;
  std::set<std::string> banned_digests_;
};

}  // namespace swapgate
