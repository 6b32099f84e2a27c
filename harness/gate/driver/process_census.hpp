#pragma once

#include <deque>

#include "gate/driver/session.hpp"
#include "gate/targets/target.hpp"

namespace swapgate::harness {

// Tells which of the harness's descendants belong to which copy of the subject, and which hold leases.
class ProcessCensus {
 public:
  ProcessCensus(const std::deque<Session>& sessions, const Target& target) : sessions_(sessions), target_(target) {}

  // The subject itself, its descendants and its orphans.
  [[nodiscard]] std::vector<int> of(const Session& session) const;
  // Those, by name. An orphan that is about to end does not count.
  Inventory lasting(const Session& session, const std::vector<int>& processes);
  [[nodiscard]] std::size_t lasting_zombies(const Session& session) const;
  void wait_for_orphans(const Session& session) const;
  // An orphan that the scenario had held may end now.
  void give_orphans_time_again() { orphans_.clear(); }

  // The first process holds the lease; the others are its children.
  void note_holders(const std::string& entry, const std::vector<int>& processes);
  void kill_holders(bool with_children);
  // Each entry that was leased, and whether a holder of it is alive.
  [[nodiscard]] std::map<std::string, bool> leases() const;

 private:
  struct Holder {
    std::string entry;  // Empty for a holder's child.
    int process = 0;
    bool is_alive = true;
  };

  const std::deque<Session>& sessions_;
  const Target& target_;
  std::vector<Holder> holders_;
  std::set<int> orphans_;
};

}  // namespace swapgate::harness
