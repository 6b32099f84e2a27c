// retire-order, in every process. One that died is excused from then on.
#include "oracle/checker.hpp"

namespace swapgate::harness {
namespace {

class Lifetimes {
 public:
  Lifetimes(const Evidence& evidence, Verdicts& verdicts) : evidence_(evidence), verdicts_(verdicts) {}

  void on(const Witnessed& seen) {
    if (const auto firing = Firing::in(seen);
        firing && (firing->ends_play() || firing->kind.effect == FaultKind::Effect::wedge)) {
      excuse(seen.process);
    }
    if (seen.event == "frame") live_.insert(host_ = seen.process);
    if (excused_.contains(seen.process)) return;
    if (seen.event == "created") alive_[seen.instance] = {seen.process, seen.generation, seen.image};
    if (seen.event == "anchored") anchors_[seen.image] = seen.details;
    if (seen.event == "frame" && dangling_.contains(seen.process))
      verdicts_.violated(Rule::retire_order, dangling_[seen.process]);
    if (seen.event == "destroyed") note_destroy(seen);
    if (seen.event == "unloaded") note_unload(seen);
    if (seen.event == "frame" || seen.event == "callback" || seen.event == "job" || seen.event == "job-end")
      note_call(seen);
  }

  void on(const Acted& act) {
    if (act.deed == Acted::Deed::killed_host || act.deed == Acted::Deed::killed_subject) excuse(host_);
  }

  void on(const Sampled& sample) {
    if (sample.moment != Sampled::Moment::stopped) return;
    for (const auto& [id, instance] : alive_) {
      if (!live_.contains(instance.process)) continue;
      verdicts_.violated(Rule::retire_order,
                         fmt::format("an instance of {} was never destroyed", label(evidence_, instance.generation)));
    }
  }

 private:
  struct Alive {
    int process = 0;
    int generation = 0;
    std::uint64_t image = 0;
    int jobs = 0;
  };

  void excuse(int process) {
    excused_.insert(process);
    std::erase_if(alive_, [&](const auto& entry) { return entry.second.process == process; });
  }

  void note_destroy(const Witnessed& seen) {
    const std::string name = label(evidence_, seen.generation);
    const auto instance = alive_.extract(seen.instance);
    if (!verdicts_.require(Rule::retire_order, !instance.empty(), "{} destroyed an instance that was not alive", name))
      return;
    verdicts_.require(Rule::retire_order, instance.mapped().image == seen.image, "{} destroyed an instance of {}", name,
                      label(evidence_, instance.mapped().generation));
    verdicts_.require(Rule::retire_order, instance.mapped().jobs == 0, "{} was destroyed while its job ran", name);
  }

  void note_unload(const Witnessed& seen) {
    if (anchors_.contains(seen.image)) {
      dangling_[seen.process] = fmt::format("{} was unloaded while {} still pointed into it",
                                            label(evidence_, seen.generation), anchors_[seen.image]);
    }
    const bool is_empty =
        std::ranges::none_of(alive_, [&](const auto& entry) { return entry.second.image == seen.image; });
    verdicts_.require(Rule::retire_order, is_empty, "{} was unloaded before its instance was destroyed",
                      label(evidence_, seen.generation));
  }

  void note_call(const Witnessed& seen) {
    const auto instance = alive_.find(seen.instance);
    if (instance == alive_.end() || instance->second.image != seen.image) {
      verdicts_.violated(Rule::retire_order,
                         fmt::format("{}: a {} ran on an instance that was destroyed, or is another's",
                                     label(evidence_, seen.generation), seen.event));
      return;
    }
    if (seen.event == "job") ++instance->second.jobs;
    if (seen.event == "job-end") --instance->second.jobs;
  }

  const Evidence& evidence_;
  Verdicts& verdicts_;
  std::map<std::uint64_t, Alive> alive_;
  std::map<std::uint64_t, std::string> anchors_;  // By image: what outside it can call into it.
  std::map<int, std::string> dangling_;           // By process. It matters only if the process plays on.
  std::set<int> excused_;
  std::set<int> live_;
  int host_ = 0;
};

}  // namespace

void check_lifetimes(const Evidence& evidence, std::size_t play, Verdicts& verdicts) {
  verdicts.walk(evidence, play, Lifetimes(evidence, verdicts));
}

}  // namespace swapgate::harness
