// Follows a play from frame to frame: each must be run by the generation whose turn it is, from the model's state.
#include <utility>

#include "gate/oracle/blame.hpp"
#include "gate/oracle/checkers.hpp"
#include "gate/oracle/past_states.hpp"

namespace swapgate::harness {
namespace {

using SeenFrame = Seen<event::Frame>;

// Keeps the model in step with a play. After one wrong frame it can say nothing of the next.
class Continuity {
 public:
  Continuity(const Evidence& evidence, const Play& play, Findings& findings)
      : evidence_(evidence),
        play_(play),
        findings_(findings),
        past_(evidence.scenario, evidence.subject.supports.contains("migrate")) {}

  [[nodiscard]] bool has_lost_track() const { return lost_track_; }

  void on_end(const Request& request) {
    position_ = request.closed;
    if (request.is_stop()) forget_play();
    if (request.is_attempt()) lost_track_ = !conclude(request);
  }

  void on(const Acted& act, Position position) {
    position_ = position;
    if (act.deed == Acted::Deed::damaged) unfit_.insert(act.generation);
    if (act.deed == Acted::Deed::killed_subject) forget_play();
  }

  void on(const Noticed& notice, Position position) {
    position_ = position;
    if (notice.topic == NoticeTopic::halted) note_halt();
    if (notice.topic != NoticeTopic::recovered) return;
    claims_.push_back(&notice);
    recovered_ = last_created_;
    settle_claims();
  }

  void on(const Witnessed& seen, Position position) {
    position_ = position;
    const auto* fault = seen.as<event::Fault>();
    if (fault != nullptr && fault->ends_play() && (play_.is_live({position, seen, *fault}) || is_recovering(seen)))
      unfit_.insert(seen.generation);
    if (seen.is<event::Created>()) last_created_ = seen.generation;
    if (seen.is<event::Frame>()) lost_track_ = !follow_frame(play_.frame_at(position));
  }

  void finish() {
    if (lost_track_ || !unclaimed_ || !evidence_.subject.exact) return;
    findings_.add(here(Rule::survives, Cause::recovery_wrong),
                  "play was recovered with no word of which frames were lost");
  }

 private:
  struct Loss {
    std::uint64_t frame;
    std::uint64_t last_frame;
  };

  [[nodiscard]] Violation here(Rule rule, Cause cause) const { return {rule, cause, position_}; }

  [[nodiscard]] const SchemaPlan& schema_of(int generation) const {
    return evidence_.scenario.generation(generation).schema;
  }

  [[nodiscard]] std::string place_of(const SeenFrame& frame) const {
    return fmt::format("{}, frame {}", evidence_.label(frame.by.generation), frame.event.frames_before + 1);
  }

  [[nodiscard]] std::optional<Position> disruption() const {
    const auto position = play_.before(position_).disrupted_at;
    return position >= play_began_ ? position : std::nullopt;
  }

  [[nodiscard]] bool is_disrupted() const { return halted_ || disruption(); }

  // A process that is started to recover play has run no frame yet.
  [[nodiscard]] bool is_recovering(const Witnessed& seen) const {
    return disruption() && std::ranges::count(past_.lineage(), seen.generation) > 0;
  }

  void forget_play() {
    past_.clear();
    running_ = nullptr;
    play_began_ = position_;
    halted_ = swapped_ = false;
    commits_before_halt_ = frame_before_loss_ = 0;
    newcomer_ = recovered_ = 0;
  }

  [[nodiscard]] bool crashed_before_commit(const Request& attempt) const {
    return std::ranges::any_of(play_.events<event::Fault>(attempt.period()), [&](const auto& fault) {
      return fault.by.generation == attempt.generation && fault.event.ends_play() && fault.event.is_before_commit();
    });
  }

  bool conclude(const Request& attempt) {
    const bool has_run = ran_.contains(attempt.tag);
    if (attempt.succeeded()) return has_run || commit(attempt);
    if (attempt.was_answered(Reply::host_failed)) {
      if (!has_run && attempt.verb != Verb::restart && !crashed_before_commit(attempt))
        newcomer_ = attempt.generation;  // It may have been committed first.
      return true;
    }
    if (!swapped_) at_stake_ = Rule::rollback_exact;
    if (has_run) {
      findings_.add(here(Rule::fresh_code, Cause::wrong_generation), "{} ran frames, and then the outcome was: {}",
                    evidence_.label(attempt.generation), attempt.outcome());
    }
    return !has_run;
  }

  bool commit(const Request& attempt) {
    is_reload_ = !past_.empty();
    if (attempt.verb == Verb::restart) forget_play();
    at_stake_ = Rule::state_carried;
    swapped_ = true;
    unfit_.erase(attempt.generation);
    if (halted_) {  // Which state it goes on from shows only in its first frame.
      newcomer_ = attempt.generation;
      return true;
    }
    if (disruption()) assume_recovery();
    auto state = past_.carried_to(attempt.generation);
    if (!state) {
      findings_.add(here(Rule::state_carried, Cause::layout_misread),
                    "{} was accepted, but the state cannot cross to it: {}", evidence_.label(attempt.generation),
                    state.error().message);
      return false;
    }
    if (!past_.empty() && schema_of(past_.now().generation) != schema_of(attempt.generation))
      findings_.tally("migrations");
    past_.commit(attempt.generation, std::move(*state));
    return true;
  }

  // A swap came before any frame of the recovered generation. The claim stands until the next frame tests it.
  void assume_recovery() {
    const std::vector<int> lineage = past_.lineage();
    const auto fit =
        std::ranges::find_if(lineage, [&](int each) { return each == recovered_ || !unfit_.contains(each); });
    if (claims_.empty() || fit == lineage.end() || *fit != std::exchange(recovered_, 0)) return;
    frame_before_loss_ = std::max(frame_before_loss_, past_.now().state.frame);
    past_.rewind_unseen(*fit, claims_.back()->resumed_frame.value_or(0));
  }

  // Giving up is right only when neither the newest generation nor the one before it can run.
  void note_halt() {
    std::vector<int> lineage = past_.lineage();
    const std::size_t since_halt =
        std::max<std::size_t>(lineage.size(), commits_before_halt_ + 1) - commits_before_halt_;
    if (halted_ && newcomer_ != 0) lineage = {newcomer_};
    lineage.resize(std::min({lineage.size(), since_halt, std::size_t{2}}));
    const auto good = std::ranges::find_if(lineage, [&](int generation) { return !unfit_.contains(generation); });
    if (good != lineage.end()) {
      findings_.add({Rule::survives, Cause::recovery_wrong, position_, frames_stopped},
                    "play halted, though {} had done nothing wrong", evidence_.label(*good));
    }
    halted_ = true;
    newcomer_ = 0;
    claims_.clear();
  }

  // A candidate's crash that the subject calls a refusal, or that its process lives through, may cost no state.
  [[nodiscard]] bool is_rolled_back(const SeenFrame& frame) const {
    if (halted_ || swapped_ || !disruption() || running_ == nullptr) return false;
    return std::ranges::any_of(play_.open_at(*disruption()), [&](const Request* attempt) {
      const bool is_refused = attempt->answer ? attempt->answer->is_refusal() : frame.by.process == running_->process;
      return attempt->is_attempt() && is_refused && crashed_before_commit(*attempt);
    });
  }

  bool follow_frame(const SeenFrame& frame) {
    const Witnessed& seen = frame.by;
    const bool is_new = running_ == nullptr || seen.instance != running_->instance ||
                        seen.process != running_->process || seen.generation != running_->generation;
    if (is_new && !note_early_commit(seen)) return false;
    const bool is_recovery = is_new && is_disrupted() && !is_rolled_back(frame);
    if (!(is_recovery ? follow_recovery(frame) : follow_turn(frame)) || !check_resource(frame)) return false;

    past_.advance();
    if (swapped_ && is_reload_) findings_.checked(Rule::fresh_code);
    running_ = &seen;
    at_stake_ = Rule::survives;
    swapped_ = false;
    const auto wrong = difference(past_.now().state, schema_of(seen.generation), frame.event.after);
    if (wrong) {
      findings_.add(here(Rule::fresh_code, Cause::old_code_runs), "{}: other code than its own ran: {}",
                    place_of(frame), wrong->message);
    }
    return !wrong;
  }

  // While playing, a candidate's first frames come before the answer.
  bool note_early_commit(const Witnessed& seen) {
    if (swapped_ && (halted_ ? newcomer_ : past_.now().generation) == seen.generation) return true;
    const bool is_running = !past_.empty() && past_.now().generation == seen.generation;
    if (disruption() && !halted_ && is_running) return true;  // It may be a recovery.
    for (const Request* attempt : play_.open_at(position_)) {
      if (attempt->generation == seen.generation && ran_.insert(attempt->tag).second) return commit(*attempt);
    }
    return true;
  }

  // The loader did its part: the build had taken an earlier build's objects for up to date.
  [[nodiscard]] bool came_out_of_last_build(int generation) const {
    return std::ranges::any_of(play_.attempts(), [&](const Request& attempt) {
      const auto is_it = [&](const auto& load) { return load.by.generation == generation; };
      return attempt.verb == Verb::build && attempt.generation == past_.now().generation &&
             std::ranges::any_of(play_.events<event::Loaded>(attempt.period()), is_it);
    });
  }

  bool follow_turn(const SeenFrame& frame) {
    if (past_.empty() || past_.now().generation != frame.by.generation) {
      const bool is_old = swapped_ && std::ranges::count(past_.lineage(), frame.by.generation) > 0 &&
                          !came_out_of_last_build(frame.by.generation);
      findings_.add(here(Rule::fresh_code, is_old ? Cause::old_code_runs : Cause::wrong_generation),
                    "{} ran, expected {}", place_of(frame),
                    past_.empty() ? "none" : evidence_.label(past_.now().generation));
      return false;
    }
    const auto is_failing = [](const Request* attempt) { return attempt->is_unspoken && attempt->failed(); };
    if (!swapped_ && std::ranges::any_of(play_.open_at(position_), is_failing)) at_stake_ = Rule::rollback_exact;
    // A first load shows nothing of how state is carried.
    if (at_stake_ != Rule::state_carried || is_reload_) findings_.checked(at_stake_);
    if (const auto wrong = difference(past_.now().state, schema_of(frame.by.generation), frame.event.before)) {
      report_state(frame, *wrong);
      return false;
    }
    if (swapped_ || disruption() || frame.by.process == running_->process) return true;
    findings_.add(here(at_stake_, Cause::rollback_inexact),
                  "{}: the host's process changed from {} to {} with no crash in it", place_of(frame),
                  running_->process, frame.by.process);
    return false;
  }

  [[nodiscard]] bool was_overlaid(const SeenFrame& frame) const {
    const Period since_last{.begin = play_.before(frame.position).last_frame.value_or(0), .end = frame.position};
    return !play_.events<event::Overlaid>(since_last).empty();
  }

  [[nodiscard]] Cause cause_of_wrong_state(const SeenFrame& frame, const StateDifference& wrong) const {
    const GenerationPlan& plan = evidence_.scenario.generation(frame.by.generation);
    const GenerationPlan& last = running_ != nullptr ? evidence_.scenario.generation(running_->generation) : plan;
    const std::uint64_t shown = frame.event.frames_before;
    if (has_other_layout(plan) || has_other_layout(last)) return Cause::linker_layout;
    // A changed layout leaves the number of the frame where it was.
    if (was_overlaid(frame) && (plan.schema == last.schema || wrong.field == "frame"))
      return Cause::statics_overwritten;
    if (shown < past_.now().state.frame) return shown == 0 ? Cause::state_reset : Cause::state_rewound;
    if (wrong.field == bulk_field) return Cause::state_cut_short;
    if (plan.schema != last.schema) return Cause::layout_misread;
    return at_stake_ == Rule::rollback_exact ? Cause::rollback_inexact : Cause::state_damaged;
  }

  void report_state(const SeenFrame& frame, const StateDifference& wrong) {
    const Cause cause = unless_memory_grew(play_, position_, cause_of_wrong_state(frame, wrong));
    const std::uint64_t back = cause == Cause::state_rewound ? past_.now().state.frame - frame.event.frames_before : 0;
    findings_.add({.rule = at_stake_, .cause = cause, .position = position_, .amount = back}, "{}: {}{}{}",
                  place_of(frame), back > 0 ? concat("the state went back by ", back, " frames: ") : "", wrong.message,
                  cause == Cause::statics_overwritten ? ", after a module was instantiated over its memory" : "");
    const Pairs last = running_ != nullptr ? running_->as<event::Frame>()->after : Pairs();
    findings_.show_state(tabulate(last, wrong, frame.event.before));
  }

  bool check_recovered_generation(const SeenFrame& frame, const std::vector<int>& lineage, bool is_newcomer) {
    if (is_newcomer) return true;
    const auto own = std::ranges::find(lineage, frame.by.generation);
    const Violation wrong = here(Rule::fresh_code, Cause::wrong_generation);
    if (!findings_.require(own != lineage.end() && !halted_, wrong, "{} ran, which was never in play", place_of(frame)))
      return false;
    const auto passed_over = std::find_if(lineage.begin(), own, [&](int newer) { return !unfit_.contains(newer); });
    if (passed_over == own) return true;
    findings_.add(wrong, "{} was recovered, though {} is newer and had done nothing wrong", place_of(frame),
                  evidence_.label(*passed_over));
    return false;
  }

  // A subject that says nothing may go back only as far as the newest state of the generation that takes over.
  bool check_rewind_was_told(const SeenFrame& frame, std::uint64_t newest, Position disrupted_at) {
    const std::uint64_t resumed = frame.event.frames_before;
    const auto says_so = [&](const auto& answer) { return answer.what.reply == Reply::host_failed && resumed > 0; };
    if (resumed >= newest || play_.has_notice(NoticeTopic::recovered, {.begin = disrupted_at}) ||
        std::ranges::any_of(play_.all<Answered>({.begin = disrupted_at, .end = position_}), says_so)) {
      return true;
    }
    findings_.add({.rule = Rule::survives,
                   .cause = resumed == 0 ? Cause::state_reset : Cause::state_rewound,
                   .position = position_,
                   .amount = newest - resumed},
                  "{}: after the crash the state went back by {} frames, with no `recovered` notice", place_of(frame),
                  newest - resumed);
    return false;
  }

  bool follow_recovery(const SeenFrame& frame) {
    const int generation = frame.by.generation;
    const std::uint64_t last_frame =
        std::max(std::exchange(frame_before_loss_, 0), past_.empty() ? 0 : past_.now().state.frame);
    const std::vector<int> lineage = past_.lineage();
    const bool is_newcomer = generation == newcomer_ && (halted_ || lineage.empty() || lineage.front() != generation);
    if (!check_recovered_generation(frame, lineage, is_newcomer)) return false;
    const std::uint64_t newest = is_newcomer ? last_frame : past_.newest_frame_of(generation);
    std::string wrong =
        is_newcomer ? past_.resume_with(generation, frame.event, halted_ ? evidence_.subject.keeps_generations : 1)
                    : past_.rewind(generation, frame.event);
    // A host that owns the state may give the newest to the older code.
    const bool keeps_newest = !wrong.empty() && frame.event.frames_before == last_frame && !evidence_.subject.exact;
    if (keeps_newest && past_.resume_with(generation, frame.event, 1).empty()) wrong.clear();
    if (!findings_.require(wrong.empty(), here(Rule::survives, Cause::recovery_wrong),
                           "{}: recovered to a wrong state: {}", place_of(frame), wrong)) {
      return false;
    }
    if (halted_) {
      commits_before_halt_ = std::max<std::size_t>(past_.lineage().size(), 1) - 1;
    } else {
      if (!check_rewind_was_told(frame, newest, *disruption())) return false;
      findings_.tally("recoveries");
      unclaimed_ = {.frame = frame.event.frames_before, .last_frame = last_frame};
      settle_claims();
    }
    halted_ = false;
    swapped_ = true;
    newcomer_ = 0;
    at_stake_ = Rule::survives;
    return true;
  }

  // A frame that crashed in a callback was witnessed, but need not count as lost.
  void settle_claims() {
    if (!unclaimed_ || claims_.empty()) return;
    const auto [frame, last_frame] = *std::exchange(unclaimed_, std::nullopt);
    const std::uint64_t claimed_frame = claims_.back()->resumed_frame.value_or(frame);
    std::uint64_t claimed_loss = 0;
    for (const Noticed* claim : std::exchange(claims_, {})) claimed_loss += claim->lost_frames;
    const std::uint64_t lost = last_frame - frame;
    findings_.require(claimed_frame == frame && (claimed_loss == lost || claimed_loss + 1 == lost),
                      here(Rule::survives, Cause::recovery_wrong),
                      "the recovery claimed to go on from frame {} and to lose {}; it went on from {} and lost {}",
                      claimed_frame, claimed_loss, frame, lost);
  }

  // The resource keeps its content as long as its process lives.
  bool check_resource(const SeenFrame& frame) {
    constexpr std::uint64_t recipe = 7777;
    if (!frame.event.resource) return true;
    const event::Frame::Resource& resource = *frame.event.resource;
    const bool is_new_process = running_ == nullptr || frame.by.process != running_->process;
    const bool is_intact = resource.recipe == recipe &&
                           (resource.written == frame.event.frames_before || (resource.written == 0 && is_new_process));
    const Violation wrong = here(at_stake_, swapped_ ? Cause::state_damaged : Cause::rollback_inexact);
    if (!is_intact) findings_.add(wrong, "{}: its resource was lost or overwritten", place_of(frame));
    if (!is_intact || swapped_) return is_intact;
    const std::string handle = running_->as<event::Frame>()->resource.value_or(resource).handle;
    return findings_.require(resource.handle == handle, wrong, "{}: its handle is {}, expected {}", place_of(frame),
                             resource.handle, handle);
  }

  const Evidence& evidence_;
  const Play& play_;
  Findings& findings_;
  PastStates past_;
  Position position_ = 0;
  Position play_began_ = 0;
  const Witnessed* running_ = nullptr;  // The last frame.
  std::set<std::uint64_t> ran_;         // Attempts whose generation ran before they ended.
  Rule at_stake_ = Rule::survives;      // What a wrong next frame would break.
  bool swapped_ = false;                // Since the last frame.
  bool is_reload_ = false;              // The last commit replaced a generation.
  bool halted_ = false;                 // Until a frame shows what play goes on from.
  std::size_t commits_before_halt_ = 0;
  int newcomer_ = 0;     // May run after a disruption without being in the history.
  std::set<int> unfit_;  // Crashed while live, or damaged.
  int last_created_ = 0;
  int recovered_ = 0;
  std::uint64_t frame_before_loss_ = 0;  // If the history was rewound on a claim.
  std::vector<const Noticed*> claims_;
  std::optional<Loss> unclaimed_;
  bool lost_track_ = false;
};

}  // namespace

void check_continuity(const Evidence& evidence, const Play& play, Findings& findings) {
  if (!evidence.has_specimen()) return;
  Continuity continuity(evidence, play, findings);
  follow(play, continuity);
  continuity.finish();
}

}  // namespace swapgate::harness
