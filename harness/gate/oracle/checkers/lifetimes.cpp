// retire-order, in every process.
#include "gate/oracle/blame.hpp"
#include "gate/oracle/checkers.hpp"

namespace swapgate::harness {
namespace {

constexpr Symptom out_of_order{.harm = reports::Harm::disruption};

// Follows each instance from its creation to its end.
class Lifetimes {
 public:
  Lifetimes(const Evidence& evidence, const Play& play, Findings& findings)
      : evidence_(evidence), play_(play), findings_(findings) {}

  static bool has_lost_track() { return false; }
  void on_end(const Request&) {}

  void on(const Witnessed& seen, Position position) {
    if (const auto* fault = seen.as<event::Fault>()) note_fault({position, seen, *fault});
    if (seen.is<event::Frame>()) hosts_.insert(seen.process);
    if (dead_.contains(seen.process)) return;
    if (seen.is<event::Created>())
      alive_[seen.instance] = {.process = seen.process, .generation = seen.generation, .image = seen.image};
    if (const auto* anchor = seen.as<event::Anchored>()) anchors_[seen.image] = anchor->by;
    if (seen.is<event::Frame>() && dangling_.contains(seen.process))
      findings_.add({Rule::retire_order, Cause::unloaded_in_use, position}, "{}", dangling_[seen.process]);
    if (seen.is<event::Destroyed>()) note_destroy(seen, position);
    if (seen.is<event::Unloaded>()) note_unload(seen, position);
    if (seen.is<event::Frame, event::Callback, event::JobStarted, event::JobEnded>()) note_call(seen, position);
  }

  void on(const Acted& act, Position position) {
    if (act.deed == Acted::Deed::killed_host || act.deed == Acted::Deed::killed_subject)
      note_death(play_.before(position).host);
  }

  void on(const Sampled& sample, Position position) {
    if (sample.moment != Sampled::Moment::stopped) return;
    for (const auto& [id, instance] : alive_) {
      if (!hosts_.contains(instance.process) || instance.has_crashed) continue;
      require(false, position, concat("an instance of ", evidence_.label(instance.generation), " was never destroyed"));
    }
  }

 private:
  struct Alive {
    int process = 0;
    int generation = 0;
    std::uint64_t image = 0;
    int jobs = 0;
    bool has_crashed = false;  // Since its last frame. It may then be given up without a call.
  };

  void require(bool holds, Position position, const std::string& otherwise) {
    findings_.checked(Rule::retire_order);
    if (holds) return;
    const Cause cause = unless_loader_was_left(play_, position, Cause::teardown_order);
    findings_.add({Rule::retire_order, cause, position, out_of_order}, "{}", otherwise);
  }

  void note_death(int process) {
    dead_.insert(process);
    std::erase_if(alive_, [&](const auto& entry) { return entry.second.process == process; });
  }

  // A process that lives on is excused only for the instance that crashed.
  void note_fault(const Seen<event::Fault>& fault) {
    const bool wedges = fault.event.kind->effect == FaultKind::Effect::wedge;
    if (!wedges && !fault.event.ends_play()) return;
    if (wedges || !play_.was_survived(fault)) return note_death(fault.by.process);
    for (auto& [id, instance] : alive_) instance.has_crashed |= instance.image == fault.by.image;
  }

  void note_destroy(const Witnessed& seen, Position position) {
    const std::string name = evidence_.label(seen.generation);
    // A trial in a forked child may end its own copy of the running instance.
    if (alive_.contains(seen.instance) && alive_.at(seen.instance).process != seen.process) return;
    const auto instance = alive_.extract(seen.instance);
    require(!instance.empty(), position, name + " destroyed an instance that was not alive");
    if (instance.empty()) return;
    require(instance.mapped().image == seen.image, position,
            concat(name, " destroyed an instance of ", evidence_.label(instance.mapped().generation)));
    require(instance.mapped().jobs == 0, position, name + " was destroyed while its job ran");
  }

  void note_unload(const Witnessed& seen, Position position) {
    const std::string name = evidence_.label(seen.generation);
    if (anchors_.contains(seen.image))
      dangling_[seen.process] = concat(name, " was unloaded while ", anchors_[seen.image], " still pointed into it");
    const auto is_left = [&](const auto& entry) {
      return entry.second.image == seen.image && !entry.second.has_crashed;
    };
    require(std::ranges::none_of(alive_, is_left), position, name + " was unloaded before its instance was destroyed");
  }

  void note_call(const Witnessed& seen, Position position) {
    const auto instance = alive_.find(seen.instance);
    if (instance == alive_.end() || instance->second.image != seen.image) {
      require(false, position,
              concat(evidence_.label(seen.generation), ": a ", name_of(seen.event),
                     " ran on an instance that was destroyed, or is another's"));
      return;
    }
    if (seen.is<event::Frame>()) instance->second.has_crashed = false;
    if (seen.is<event::JobStarted>()) ++instance->second.jobs;
    if (seen.is<event::JobEnded>()) --instance->second.jobs;
  }

  const Evidence& evidence_;
  const Play& play_;
  Findings& findings_;
  std::map<std::uint64_t, Alive> alive_;
  std::map<std::uint64_t, std::string> anchors_;  // By image: what outside it can call into it.
  std::map<int, std::string> dangling_;           // By process. It matters only if the process plays on.
  std::set<int> dead_;
  std::set<int> hosts_;
};

}  // namespace

// Under a patcher one instance lives through all generations, and no image goes.
void check_lifetimes(const Evidence& evidence, const Play& play, Findings& findings) {
  if (evidence.subject.design == Design::patcher || !evidence.has_specimen()) return;
  Lifetimes lifetimes(evidence, play, findings);
  follow(play, lifetimes);
}

}  // namespace swapgate::harness
