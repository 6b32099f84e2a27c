// Follows a play from frame to frame: each must be run by the generation whose turn it is, from the model's state.
#include <utility>

#include "oracle/checker.hpp"
#include "oracle/history.hpp"

namespace swapgate::harness {
namespace {

class Continuity {
 public:
  Continuity(const Evidence& evidence, Verdicts& verdicts)
      : evidence_(evidence), verdicts_(verdicts), history_(evidence.scenario) {}

  void on(const Requested& request) {
    if (request.verb == Verb::stop) stop_tag_ = request.tag;
    if (request.generation != 0) open_[request.tag] = {request.generation, request.verb == Verb::restart};
  }

  void on(const Answered& answer) {
    if (lost_track_) return;
    if (answer.tag == stop_tag_) forget_play();
    const auto closed = open_.extract(answer.tag);
    if (!closed.empty()) conclude(closed.mapped(), answer);
  }

  void on(const Acted& act) {
    if (act.deed == Acted::Deed::killed_host) disrupted_ = true;
    if (act.deed == Acted::Deed::damaged) unfit_.insert(act.generation);
    if (act.deed != Acted::Deed::killed_subject) return;
    forget_play();
    open_.clear();
  }

  void on(const Noticed& notice) {
    if (lost_track_) return;
    if (notice.topic == "halted") note_halt();
    if (notice.topic != "recovered") return;
    claims_.push_back(parse_pairs(notice.text));
    recovered_ = last_created_;
    settle_claims();
  }

  void on(const Witnessed& seen) {
    if (lost_track_) return;
    if (const auto firing = Firing::in(seen); firing && firing->ends_play()) {
      const bool is_live = seen.process == running_.process || firing->place.time == Place::Time::in_frame;
      if (is_live) unfit_.insert(seen.generation);
      disrupted_ = disrupted_ || is_live;
      for (auto& [tag, attempt] : open_) {
        if (attempt.generation == seen.generation && firing->place.time == Place::Time::before_commit)
          attempt.doomed = true;
      }
    }
    if (seen.event == "created") last_created_ = seen.generation;
    if (seen.event == "frame") lost_track_ = !follow(seen, FrameDetails(seen.details));
  }

  void finish() {
    if (!lost_track_ && unclaimed_ && evidence_.exact) {
      verdicts_.violated(Rule::survives, "play was recovered with no word of which frames were lost");
    }
  }

 private:
  struct OpenAttempt {
    int generation = 0;
    bool is_restart = false;
    bool ran = false;
    bool doomed = false;  // It crashed before it could be committed.
  };
  struct Running {
    int process = 0;
    std::uint64_t instance = 0;
    std::string handle;
  };
  struct Loss {
    std::uint64_t frame;
    std::uint64_t last_frame;
  };

  void forget_play() {
    history_.clear();
    running_ = {};
    disrupted_ = halted_ = swapped_ = false;
    commits_before_halt_ = frame_before_loss_ = 0;
    newcomer_ = recovered_ = 0;
  }

  void conclude(const OpenAttempt& attempt, const Answered& answer) {
    if (answer.ok()) {
      if (!attempt.ran) lost_track_ = !commit(attempt);
    } else if (answer.verdict == "host-failed") {
      if (!attempt.ran && !attempt.is_restart && !attempt.doomed)
        newcomer_ = attempt.generation;  // It may have been committed first.
    } else {
      lost_track_ = !verdicts_.require(Rule::fresh_code, !attempt.ran, "{} ran frames, and was then answered {}",
                                       label(evidence_, attempt.generation), answer.verdict);
      if (!swapped_) at_stake_ = Rule::rollback_exact;
    }
  }

  bool commit(const OpenAttempt& attempt) {
    if (attempt.is_restart) forget_play();
    at_stake_ = Rule::state_carried;
    swapped_ = true;
    unfit_.erase(attempt.generation);
    if (halted_) {  // Which state it goes on from shows only in its first frame.
      newcomer_ = attempt.generation;
      return true;
    }
    if (disrupted_) assume_recovery();
    auto state = history_.carried_to(attempt.generation);
    if (!state) {
      verdicts_.violated(Rule::state_carried, fmt::format("{} was accepted, but the state cannot cross to it: {}",
                                                          label(evidence_, attempt.generation), state.error().message));
      return false;
    }
    if (!history_.empty() && schema_of(history_.now().generation) != schema_of(attempt.generation))
      verdicts_.tally("migrations");
    history_.commit(attempt.generation, std::move(*state));
    return true;
  }

  // A swap came before any frame of the recovered generation. The claim stands until the next frame tests it.
  void assume_recovery() {
    const std::vector<int> lineage = history_.lineage();
    const auto fit =
        std::ranges::find_if(lineage, [&](int each) { return each == recovered_ || !unfit_.contains(each); });
    if (claims_.empty() || fit == lineage.end() || *fit != std::exchange(recovered_, 0)) return;
    frame_before_loss_ = std::max(frame_before_loss_, history_.now().state.frame);
    history_.rewind_unseen(*fit, number_in(claims_.back(), "frame").value_or(0));
  }

  // Giving up is right only when neither the newest generation nor the one before it can run.
  void note_halt() {
    std::vector<int> lineage = history_.lineage();
    if (halted_ && newcomer_ != 0) lineage = {newcomer_};
    lineage.resize(std::min({lineage.size(), commits_since_halt(), std::size_t{2}}));
    const auto good = std::ranges::find_if(lineage, [&](int generation) { return !unfit_.contains(generation); });
    if (good != lineage.end()) {
      verdicts_.violated(Rule::survives,
                         fmt::format("play halted, though {} had done nothing wrong", label(evidence_, *good)));
    }
    halted_ = disrupted_ = true;
    newcomer_ = 0;
    claims_.clear();
  }

  [[nodiscard]] std::size_t commits_since_halt() const {
    return std::max<std::size_t>(history_.lineage().size(), commits_before_halt_ + 1) - commits_before_halt_;
  }

  bool follow(const Witnessed& seen, const FrameDetails& frame) {
    const bool is_new = seen.instance != running_.instance || seen.process != running_.process;
    const std::string where = fmt::format("{}, frame {}", label(evidence_, seen.generation), frame.frame_before + 1);
    if (is_new && !note_early_commit(seen)) return false;
    if (is_new && disrupted_ ? !follow_recovery(seen, frame, where) : !follow_turn(seen, frame, where)) return false;
    if (!check_holdings(seen, frame, where)) return false;

    history_.advance();
    const std::string wrong = difference(history_.now().state, schema_of(seen.generation), frame.after);
    running_ = {seen.process, seen.instance, frame.holdings.contains("handle") ? frame.holdings.at("handle") : ""};
    at_stake_ = Rule::survives;
    swapped_ = false;
    return verdicts_.require(Rule::fresh_code, wrong.empty(), "{}: other code than its own ran: {}", where, wrong);
  }

  // While playing, a candidate's first frames come before the answer.
  bool note_early_commit(const Witnessed& seen) {
    if (swapped_ && (halted_ ? newcomer_ : history_.now().generation) == seen.generation) return true;
    for (auto& [tag, attempt] : open_) {
      const bool may_be_recovery =
          disrupted_ && !halted_ && !history_.empty() && history_.now().generation == seen.generation;
      if (attempt.generation != seen.generation || attempt.ran || may_be_recovery) continue;
      attempt.ran = true;
      return commit(attempt);
    }
    return true;
  }

  bool follow_turn(const Witnessed& seen, const FrameDetails& frame, const std::string& where) {
    if (history_.empty() || history_.now().generation != seen.generation) {
      verdicts_.violated(Rule::fresh_code,
                         fmt::format("{} ran, expected {}", where,
                                     history_.empty() ? "none" : label(evidence_, history_.now().generation)));
      return false;
    }
    const std::string wrong = difference(history_.now().state, schema_of(seen.generation), frame.before);
    if (!verdicts_.require(at_stake_, wrong.empty(), "{}: {}", where, wrong)) return false;
    return swapped_ || verdicts_.require(at_stake_, seen.process == running_.process,
                                         "{}: the host's process changed from {} to {} with no crash in it", where,
                                         running_.process, seen.process);
  }

  bool follow_recovery(const Witnessed& seen, const FrameDetails& frame, const std::string& where) {
    const std::uint64_t last_frame =
        std::max(std::exchange(frame_before_loss_, 0), history_.empty() ? 0 : history_.now().state.frame);
    const std::vector<int> lineage = history_.lineage();
    const auto own = std::ranges::find(lineage, seen.generation);
    const bool is_newcomer = seen.generation == newcomer_ && (halted_ || own != lineage.begin());
    if (!verdicts_.require(Rule::fresh_code, is_newcomer || (own != lineage.end() && !halted_),
                           "{} ran, which was never in play", where)) {
      return false;
    }
    const auto passed_over = std::find_if(lineage.begin(), own, [&](int newer) { return !unfit_.contains(newer); });
    if (!is_newcomer && passed_over != own) {
      verdicts_.violated(Rule::fresh_code,
                         fmt::format("{} was recovered, though {} is newer and had done nothing wrong", where,
                                     label(evidence_, *passed_over)));
      return false;
    }
    const std::string wrong =
        is_newcomer ? history_.resume_with(seen.generation, frame, halted_ ? evidence_.keeps_generations : 1)
                    : history_.rewind(seen.generation, frame);
    if (halted_) commits_before_halt_ = std::max<std::size_t>(history_.lineage().size(), 1) - 1;
    if (!halted_) {
      verdicts_.tally("recoveries");
      unclaimed_ = {frame.frame_before, last_frame};
      settle_claims();
    }
    disrupted_ = halted_ = false;
    swapped_ = true;
    newcomer_ = 0;
    at_stake_ = Rule::survives;
    return verdicts_.require(Rule::survives, wrong.empty(), "{}: recovered to a wrong state: {}", where, wrong);
  }

  // A frame that crashed in a callback was witnessed, but need not count as lost.
  void settle_claims() {
    if (!unclaimed_ || claims_.empty()) return;
    const auto [frame, last_frame] = *std::exchange(unclaimed_, std::nullopt);
    const std::uint64_t claimed_frame = number_in(claims_.back(), "frame").value_or(frame);
    std::uint64_t claimed_loss = 0;
    for (const Pairs& claim : std::exchange(claims_, {})) claimed_loss += number_in(claim, "lost_frames").value_or(0);
    const std::uint64_t lost = last_frame - frame;
    verdicts_.require(Rule::survives, claimed_frame == frame && (claimed_loss == lost || claimed_loss + 1 == lost),
                      "the recovery claimed to go on from frame {} and to lose {}; it went on from {} and lost {}",
                      claimed_frame, claimed_loss, frame, lost);
  }

  // The resource keeps its content as long as its process lives.
  bool check_holdings(const Witnessed& seen, const FrameDetails& frame, const std::string& where) {
    if (!frame.holdings.contains("handle")) return true;
    const std::uint64_t written = number_in(frame.holdings, "written").value_or(0);
    const bool intact = number_in(frame.holdings, "recipe") == 7777 &&
                        (written == frame.frame_before || (written == 0 && seen.process != running_.process));
    return verdicts_.require(at_stake_, intact, "{}: its resource was lost or overwritten", where) &&
           verdicts_.require(at_stake_, swapped_ || frame.holdings.at("handle") == running_.handle,
                             "{}: its handle is {}, expected {}", where, frame.holdings.at("handle"), running_.handle);
  }

  [[nodiscard]] const SchemaPlan& schema_of(int generation) const {
    return evidence_.scenario.generation(generation).schema;
  }

  const Evidence& evidence_;
  Verdicts& verdicts_;
  History history_;
  std::map<std::uint64_t, OpenAttempt> open_;
  std::uint64_t stop_tag_ = 0;
  Running running_;                 // Who ran the last frame.
  Rule at_stake_ = Rule::survives;  // What a wrong next frame would break.
  bool swapped_ = false;            // Since the last frame.
  bool disrupted_ = false;          // The live process has crashed or been killed since then.
  bool halted_ = false;
  std::size_t commits_before_halt_ = 0;
  int newcomer_ = 0;     // May run after a disruption without being in the history.
  std::set<int> unfit_;  // Crashed while live, or damaged.
  int last_created_ = 0;
  int recovered_ = 0;
  std::uint64_t frame_before_loss_ = 0;  // If the history was rewound on a claim.
  std::vector<Pairs> claims_;
  std::optional<Loss> unclaimed_;
  bool lost_track_ = false;  // After one wrong frame the model says nothing of the next.
};

}  // namespace

void check_continuity(const Evidence& evidence, std::size_t play, Verdicts& verdicts) {
  verdicts.walk(evidence, play, Continuity(evidence, verdicts));
}

}  // namespace swapgate::harness
