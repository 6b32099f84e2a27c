// The subject's store and build tree, from outside.
#include "oracle/checker.hpp"

namespace swapgate::harness {
namespace {

class StoreRules {
 public:
  StoreRules(const Evidence& evidence, Verdicts& verdicts) : evidence_(evidence), verdicts_(verdicts) {
    is_tampered_with_ = std::ranges::count(evidence.scenario.actions, Verb::damage, &Action::verb) > 0;
  }

  void on(const Witnessed& seen) {
    if (seen.event == "build-start") verdicts_.checked(Rule::one_writer);
    if (seen.event != "build-overlap") return;
    verdicts_.violated(Rule::one_writer, fmt::format("{} began to compile while another compiler was writing the tree",
                                                     label(evidence_, seen.generation)));
  }

  void on(const Requested& request) {
    if (request.verb == Verb::collect) collect_tag_ = request.tag;
  }

  void on(const Answered& answer) { just_collected_ = answer.tag == collect_tag_; }

  void on(const Sampled& sample) {
    if (!evidence_.has_store) return;
    if (!is_tampered_with_) check_unchanged(sample);
    for (const auto& [entry, is_held] : sample.leases) {
      if (is_held)
        verdicts_.require(Rule::lease_kept, sample.published.contains(entry), "{} was collected under a lease", entry);
    }
    if (sample.moment == Sampled::Moment::settled && just_collected_) check_collected(sample);
    just_collected_ = false;
  }

 private:
  void check_unchanged(const Sampled& sample) {
    for (const std::string& entry : sample.made_in_place) {
      verdicts_.violated(Rule::generation_immutable,
                         fmt::format("{} was written in place, where it could be seen incomplete", entry));
    }
    for (const auto& [entry, digest] : sample.published) {
      const auto [first, is_new] = digests_.emplace(entry, digest);
      verdicts_.require(Rule::generation_immutable, first->second == digest,
                        "the published {} changed, or its name was used again", entry);
    }
  }

  // Besides what is mapped or leased, each play may keep a few generations to recover with.
  void check_collected(const Sampled& sample) {
    const auto held = std::ranges::count_if(sample.leases, [](const auto& lease) { return lease.second; });
    const std::size_t resident = std::max<std::size_t>(sample.images.size(), 1) - 1;
    const std::size_t allowed =
        (evidence_.keeps_generations * evidence_.plays.size()) + resident + static_cast<std::size_t>(held);
    const bool keeps_a_dead_lease = std::ranges::any_of(
        sample.leases, [&](const auto& lease) { return !lease.second && sample.published.contains(lease.first); });
    verdicts_.require(keeps_a_dead_lease ? Rule::lease_kept : Rule::no_residue, sample.published.size() <= allowed,
                      "after a collection the store has {} generations, expected at most {}{}", sample.published.size(),
                      allowed, keeps_a_dead_lease ? "; one was leased by a holder that is dead" : "");
  }

  const Evidence& evidence_;
  Verdicts& verdicts_;
  bool is_tampered_with_ = false;
  std::map<std::string, std::string> digests_;
  std::uint64_t collect_tag_ = 0;
  bool just_collected_ = false;
};

}  // namespace

void check_store(const Evidence& evidence, std::size_t play, Verdicts& verdicts) {
  verdicts.walk(evidence, play, StoreRules(evidence, verdicts));
}

}  // namespace swapgate::harness
