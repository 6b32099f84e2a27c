#include "gate/driver/process_census.hpp"

#include <thread>

#include "gate/generator/generator.hpp"
#include "targets/linux/activity.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {
namespace {

constexpr std::chrono::milliseconds time_to_end(2000);
// A Windows process is over for its parent a moment before Linux sees that.
constexpr std::chrono::milliseconds time_to_finish_ending(100);
constexpr std::chrono::seconds orphan_patience(10);

// This process adopts every orphan, so if it has only the one child, all else below it is that child's family.
bool is_only_child(int process) {
  const int self = os::process_id();
  return split(read_proc(self, concat("task/", self, "/children"))) == Words{concat(process)};
}

}  // namespace

std::vector<int> ProcessCensus::of(const Session& session) const {
  std::vector<int> processes = descendants_of(os::process_id());
  std::erase_if(processes, [&](int process) {
    const bool is_known = process == session.process_id() || process == session.now().host;
    return !is_known && (is_compilers_own(process) || target_.is_own(process));
  });
  for (const Holder& holder : holders_) std::erase(processes, holder.process);
  for (const Session& other : sessions_) {
    if (&other == &session || !other.is_launched()) continue;
    for (const int process : target_.family_of(other.process_id())) std::erase(processes, process);
  }
  return processes;
}

// A linker such as mold returns early, and leaves a child to end by itself.
Inventory ProcessCensus::lasting(const Session& session, const std::vector<int>& processes) {
  const bool has_no_orphans = is_only_child(session.process_id());
  const std::vector<int> family = has_no_orphans ? processes : family_of(session.process_id());
  const std::vector<int> wider_family = has_no_orphans ? processes : target_.family_of(session.process_id());
  Inventory names;
  for (const int process : processes) {
    const bool is_new_orphan = std::ranges::count(family, process) == 0 && orphans_.insert(process).second;
    const auto patience = std::ranges::count(wider_family, process) > 0 ? time_to_finish_ending : time_to_end;
    if (is_new_orphan && ends_within(process, patience)) continue;
    const std::string name = read_proc(process, "comm");
    if (!name.empty()) ++names[replace_all(name, "\n", "")];  // Unless it has ended meanwhile.
  }
  return names;
}

// A subject may reap its children a moment later.
std::size_t ProcessCensus::lasting_zombies(const Session& session) const {
  for (OwnClock clock;; std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    std::vector<int> zombies = descendants_of(session.process_id(), Life::ended);
    for (const Holder& holder : holders_) std::erase(zombies, holder.process);
    if (zombies.empty() || clock.elapsed() > time_to_end) return zombies.size();
    clock.advance(activity_of({session.process_id()}));
  }
}

void ProcessCensus::wait_for_orphans(const Session& session) const {
  for (const int orphan : of(session)) {
    if (!ends_within(orphan, orphan_patience)) return;
  }
}

void ProcessCensus::note_holders(const std::string& entry, const std::vector<int>& processes) {
  for (const int process : processes)
    holders_.push_back({.entry = process == processes.front() ? entry : "", .process = process});
}

void ProcessCensus::kill_holders(bool with_children) {
  for (Holder& holder : holders_) {
    const bool is_meant = with_children || !holder.entry.empty();
    if (is_meant && std::exchange(holder.is_alive, false)) kill_descendant(holder.process);
  }
}

std::map<std::string, bool> ProcessCensus::leases() const {
  std::map<std::string, bool> leases;
  for (const Holder& holder : holders_) {
    if (!holder.entry.empty()) leases[holder.entry] |= holder.is_alive;
  }
  return leases;
}

}  // namespace swapgate::harness
