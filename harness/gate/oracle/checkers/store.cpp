// The subject's store and build tree, from outside.
#include "gate/oracle/checkers.hpp"
#include "gate/oracle/inventory.hpp"

namespace swapgate::harness {
namespace {

void check_one_writer(const Evidence& evidence, const Play& play, Findings& findings) {
  if (!play.events<event::BuildStarted>().empty()) findings.checked(Rule::one_writer);
  for (const auto& overlap : play.events<event::BuildOverlapped>()) {
    findings.add({Rule::one_writer, Cause::builds_overlap, overlap.position},
                 "{} began to compile while another compiler was writing the tree",
                 evidence.label(overlap.by.generation));
  }
}

void check_unchanged(const Play& play, Findings& findings) {
  std::map<std::string, std::string> digests;
  for (const auto& [position, sample] : play.all<Sampled>()) {
    const Violation changed{Rule::generation_immutable, Cause::store_unsafe, position};
    for (const std::string& entry : sample.made_in_place)
      findings.add(changed, "{} was written in place, where it could be seen incomplete", entry);
    for (const auto& [entry, digest] : sample.published) {
      findings.require(digests.emplace(entry, digest).first->second == digest, changed,
                       "the published {} changed, or its name was used again", entry);
    }
  }
}

// Besides what is mapped or leased, each play may keep a few generations to recover with.
void check_collected(const Evidence& evidence, const Play& play, const Recorded<Sampled>& after, Findings& findings) {
  const Sampled& sample = after.what;
  const auto held = std::ranges::count_if(sample.leases, [](const auto& lease) { return lease.second; });
  const std::size_t resident =
      std::max<std::size_t>(sample.images.size(), 1) - 1 + files_that_wine_keeps(evidence, play);
  const std::size_t allowed =
      (evidence.subject.keeps_generations * evidence.plays.size()) + resident + static_cast<std::size_t>(held);
  const bool keeps_a_dead_lease = std::ranges::any_of(
      sample.leases, [&](const auto& lease) { return !lease.second && sample.published.contains(lease.first); });
  findings.require(sample.published.size() <= allowed,
                   {keeps_a_dead_lease ? Rule::lease_kept : Rule::no_residue, Cause::store_unsafe, after.position},
                   "after a collection the store has {} generations, expected at most {}{}", sample.published.size(),
                   allowed, keeps_a_dead_lease ? "; one was leased by a holder that is dead" : "");
}

void check_leases(const Evidence& evidence, const Play& play, Findings& findings) {
  Position last_sample = 0;
  for (const auto& sample : play.all<Sampled>()) {
    for (const auto& [entry, is_held] : sample.what.leases) {
      if (!is_held) continue;
      findings.require(sample.what.published.contains(entry), {Rule::lease_kept, Cause::store_unsafe, sample.position},
                       "{} was collected under a lease", entry);
    }
    const auto answers =
        play.all<Answered>({.begin = std::exchange(last_sample, sample.position), .end = sample.position});
    const bool follows_collection = !answers.empty() && play.request(answers.back().what.tag).verb == Verb::collect;
    if (follows_collection && sample.what.moment == Sampled::Moment::settled)
      check_collected(evidence, play, sample, findings);
  }
}

}  // namespace

void check_store(const Evidence& evidence, const Play& play, Findings& findings) {
  check_one_writer(evidence, play, findings);
  if (evidence.subject.store.empty()) return;
  if (std::ranges::count(evidence.scenario.actions, Verb::damage, &Action::verb) == 0) check_unchanged(play, findings);
  check_leases(evidence, play, findings);
}

}  // namespace swapgate::harness
