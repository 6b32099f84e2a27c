// A scenario's own expectations: which answer, at which step, in which words.
#include <utility>

#include "oracle/checker.hpp"
#include "oracle/model.hpp"

namespace swapgate::harness {
namespace {

Rule rule_for_topic(const std::string& topic) {
  if (topic == "resident") return Rule::image_released;
  if (topic == "waiting") return Rule::one_writer;
  if (topic == "misuse") return Rule::retire_order;
  return topic == "leak" ? Rule::no_residue : Rule::survives;
}

Rule rule_for_verdict(const std::string& verdict) {
  if (verdict == "ok") return Rule::fresh_code;
  return verdict == "host-failed" ? Rule::survives : Rule::refusal_explained;
}

class Expectations {
 public:
  Expectations(const Evidence& evidence, Verdicts& verdicts) : evidence_(evidence), verdicts_(verdicts) {}

  void on(const Requested& request) { open_[request.tag] = request; }
  void on(const Noticed& notice) { notices_.push_back(notice); }

  void on(const Answered& answer) {
    const auto closed = open_.extract(answer.tag);
    if (closed.empty()) return;
    const Requested& request = closed.mapped();
    const Expectation& expect = request.expect;
    const std::string what = concat(form_of(request.verb).name,
                                    request.generation != 0 ? " of " + label(evidence_, request.generation) : "");
    const std::string actual = fmt::format("{} at {}: {}", answer.verdict, answer.step, answer.cause);
    if (!expect.verdict.empty() && expect.verdict != answer.verdict) {
      verdicts_.violated(request.verb >= Verb::tune ? Rule::refusal_explained : rule_for_verdict(answer.verdict),
                         fmt::format("{}: expected {}, got {}", what, expect.verdict, answer.ok() ? "ok" : actual));
    } else if (!expect.step.empty() && expect.step != answer.step) {
      verdicts_.violated(Rule::refusal_explained,
                         fmt::format("{}: expected the step {}, got {}", what, expect.step, actual));
    } else if (!contains(answer.cause, expect.cause)) {
      verdicts_.violated(Rule::refusal_explained,
                         fmt::format("{}: expected a cause with '{}', got {}", what, expect.cause, actual));
    }
  }

  void on(const Expected& expected) {
    if (expected.topic.empty()) {
      if (std::exchange(next_frame_, expected.expect).is_of_a_frame()) note_unused();
      return;
    }
    const bool was_given = std::ranges::any_of(notices_, [&](const Noticed& notice) {
      return notice.topic == expected.topic && contains(notice.text, expected.expect.cause);
    });
    verdicts_.require(rule_for_topic(expected.topic), was_given, "expected a {} notice with '{}'", expected.topic,
                      expected.expect.cause);
  }

  void on(const Witnessed& seen) {
    if (seen.event != "frame") return;
    const Expectation expect = std::exchange(next_frame_, {});
    if (!expect.runs.empty() && evidence_.scenario.generation(expect.runs).number != seen.generation) {
      verdicts_.violated(Rule::fresh_code,
                         fmt::format("{} ran, expected {}", label(evidence_, seen.generation), expect.runs));
    }
    if (!expect.resumes_at) return;
    const std::uint64_t frame = FrameDetails(seen.details).frame_before;
    verdicts_.require(Rule::survives, frame == *expect.resumes_at, "play went on from frame {}, expected {}", frame,
                      *expect.resumes_at);
  }

  void on(const Acted& act) {
    if (act.deed == Acted::Deed::dropped_expectation) note_unused();
  }

  void finish() {
    const auto expects = [](const auto& entry) { return entry.second.expect.is_of_an_answer(); };
    if (next_frame_.is_of_a_frame() || std::ranges::any_of(open_, expects)) note_unused();
  }

 private:
  void note_unused() {
    verdicts_.untested("an expectation was never put to the test: its answer or its frame did not come");
  }
  const Evidence& evidence_;
  Verdicts& verdicts_;
  std::map<std::uint64_t, Requested> open_;
  std::vector<Noticed> notices_;
  Expectation next_frame_;
};

}  // namespace

void check_expectations(const Evidence& evidence, std::size_t play, Verdicts& verdicts) {
  if (evidence.exact) verdicts.walk(evidence, play, Expectations(evidence, verdicts));
}

}  // namespace swapgate::harness
