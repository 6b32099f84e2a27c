#include "recovery_points.hpp"

#include <algorithm>

namespace swapgate {
namespace {

constexpr std::size_t points_kept = 3;
constexpr int failures_allowed = 1;

GenerationId id_of(const RecoveryPoints::Point& point) { return point.generation->id; }

}  // namespace

void RecoveryPoints::commit(GenerationRef generation) {
  banned_digests_.erase(generation->code_digest());
  points_.push_back({std::move(generation), last_state_});
  if (points_.size() > points_kept) points_.pop_front();
}

void RecoveryPoints::record(Snapshot snapshot) {
  if (points_.empty() || id_of(points_.back()) != snapshot.author) return;
  Point& point = points_.back();
  if (snapshot.frame > (point.state ? point.state->frame : 0)) point.proven = true;
  last_state_ = point.state = std::make_shared<const Snapshot>(std::move(snapshot));
}

void RecoveryPoints::reset() {
  points_.clear();
  last_state_.reset();
}

void RecoveryPoints::blame(GenerationId id) {
  const auto point = std::ranges::find(points_, id, id_of);
  if (point == points_.end()) return;
  if (++point->failures <= failures_allowed && (point->proven || points_.size() == 1)) return;
  ban(*point->generation);
  points_.erase(point);
}

void RecoveryPoints::note_failed_start() {
  if (++points_.back().failures > failures_allowed + 1) points_.pop_back();
}

}  // namespace swapgate
