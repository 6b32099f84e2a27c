// no-residue: the last settled moment against the first, and what is left after the end.
#include "oracle/checker.hpp"
#include "oracle/model.hpp"

namespace swapgate::harness {
namespace {

// Room for what grows once and then stays level: allocator caches, guards on old addresses, a C++ runtime.
constexpr std::uint64_t heap_slack_bytes = 256U << 10U;
constexpr std::size_t mapping_slack = 128;
constexpr std::size_t resident_slack_kib = 16U << 10U;

class Residue {
 public:
  Residue(const Evidence& evidence, Verdicts& verdicts, bool is_first_play)
      : evidence_(evidence), verdicts_(verdicts), is_first_play_(is_first_play) {}

  void on(const Witnessed& seen) {
    if (seen.event != "frame") return;
    heap_ = number_in(FrameDetails(seen.details).holdings, "heap").value_or(0);
    const GenerationPlan& plan = evidence_.scenario.generation(seen.generation);
    const bool leaks = plan.fault && (plan.fault->kind == "leak-memory" ||
                                      (plan.fault->kind == "error" && plan.fault->place == "destroy"));
    if (plan.fitness() == Trait::Fitness::hazardous || leaks) littered_host_ = seen.process;
  }

  void on(const Noticed& notice) {
    if (notice.topic == "leak" || notice.topic == "resident") ++reports_;
  }

  void on(const Sampled& sample) {
    using enum Sampled::Moment;
    if (sample.moment == greeted && !greeting_) greeting_ = sample;
    if (sample.moment == settled && sample.host_usage.threads > 0) (first_ ? last_ : first_) = {sample, heap_};
    if (sample.moment == stopped) {
      verdicts_.require(Rule::no_residue, sample.processes <= greeting_.value_or(sample).processes,
                        "{} processes are left after stop, expected {}", sample.processes,
                        greeting_.value_or(sample).processes);
      verdicts_.require(Rule::no_residue, sample.zombies == 0, "{} child processes were never reaped", sample.zombies);
      stop_ = sample;
    }
    if (sample.moment == ended)
      verdicts_.require(Rule::no_residue, sample.processes == 0, "{} processes outlived the subject", sample.processes);
  }

  void finish() {
    // The first copy of the subject is the first to greet and the last to stop.
    if (greeting_ && stop_ && is_first_play_) {
      verdicts_.require(Rule::no_residue, stop_->files <= greeting_->files, "{} files are left after stop, expected {}",
                        stop_->files, greeting_->files);
    }
    if (!first_ || !last_) return;
    const Sampled& before = first_->sample;
    const Sampled& after = last_->sample;
    // What a module was made to leave behind is excused as far as the subject reported it.
    const std::size_t excused = after.host == littered_host_ ? reports_ : 0;
    compare("processes", before.processes, after.processes, 0);
    compare_usage("the host", before.host_usage, after.host_usage, excused, 0);
    // It may hold a lease on each generation that it keeps.
    compare_usage("the subject", before.subject_usage, after.subject_usage, excused, evidence_.keeps_generations - 1);
    compare("bytes of heap in the host", first_->heap, last_->heap, heap_slack_bytes + (excused * (2U << 20U)));
  }

 private:
  struct Settled {
    Sampled sample;
    std::uint64_t heap;
  };

  void compare(std::string_view what, std::uint64_t before, std::uint64_t after, std::uint64_t slack) {
    verdicts_.require(Rule::no_residue, after <= before + slack, "{} grew from {} to {}", what, before, after);
  }

  void compare_usage(const std::string& who, const Usage& before, const Usage& after, std::size_t excused,
                     std::size_t leases) {
    compare("threads in " + who, before.threads, after.threads, excused);
    compare("descriptors in " + who, before.descriptors, after.descriptors, excused + leases);
    if (evidence_.sanitized) return;  // A sanitizer holds on to freed memory.
    compare("mappings in " + who, before.mappings, after.mappings, mapping_slack);
    compare("KiB of memory in " + who, before.resident_kib, after.resident_kib, resident_slack_kib);
  }

  const Evidence& evidence_;
  Verdicts& verdicts_;
  bool is_first_play_;
  std::optional<Sampled> greeting_;
  std::optional<Sampled> stop_;
  std::optional<Settled> first_;
  std::optional<Settled> last_;
  std::uint64_t heap_ = 0;
  int littered_host_ = 0;
  std::size_t reports_ = 0;
};

}  // namespace

void check_residue(const Evidence& evidence, std::size_t play, Verdicts& verdicts) {
  verdicts.walk(evidence, play, Residue(evidence, verdicts, play == 0));
}

}  // namespace swapgate::harness
