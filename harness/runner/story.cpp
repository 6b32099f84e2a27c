#include "runner/story.hpp"

#include "oracle/checker.hpp"
#include "oracle/model.hpp"
#include "swapgate/reports/writers.hpp"

namespace swapgate::harness {
namespace {

using reports::StoryLine;
constexpr std::size_t lines_before = 40;
constexpr std::size_t lines_after = 5;

class Narrator {
 public:
  explicit Narrator(const Evidence& evidence) : evidence_(evidence) {}

  std::vector<StoryLine> lines;

  void on(const Requested& request) {
    open_[request.tag] = lines.size();
    const std::string argument = request.frames != 0 ? concat(request.frames) : request.argument;
    lines.push_back({name_of(request.generation), concat(form_of(request.verb).name, " ", argument), "no answer"});
  }
  void on(const Answered& answer) {
    lines.at(open_.at(answer.tag)).outcome =
        answer.ok() ? "ok" : reports::clipped(concat(answer.verdict, " at ", answer.step, ": ", answer.cause), 600);
  }
  void on(const Witnessed& seen) {
    if (seen.event == "fault") lines.push_back({name_of(seen.generation), "planted fault", seen.details});
    if (seen.event == "frame" && !lines.empty() && lines.back().what.starts_with("step"))
      lines.back().generation = name_of(seen.generation);
  }
  void on(const Noticed& notice) {
    if (notice.topic != "hello" && notice.topic != "log")
      lines.push_back({"", notice.topic, reports::clipped(notice.text, 600)});
  }
  void on(const Acted& act) { lines.push_back({name_of(act.generation), "harness", describe(act).substr(9)}); }
  void on(const Lost& lost) { lines.push_back({"", "lost", lost.what}); }

 private:
  [[nodiscard]] std::string name_of(int generation) const {
    return generation != 0 ? label(evidence_, generation) : "";
  }

  const Evidence& evidence_;
  std::map<std::uint64_t, std::size_t> open_;
};

std::vector<reports::FieldChange> state_change_at(const Timeline& timeline, std::size_t violation) {
  std::optional<Pairs> before;
  for (std::size_t index = 0; index < timeline.size(); ++index) {
    const auto* seen = std::get_if<Witnessed>(&timeline[index]);
    if (seen == nullptr || seen->event != "frame") continue;
    const FrameDetails frame(seen->details);
    if (index < violation) before = parse_pairs(frame.after);
    if (index < violation || !before) continue;
    Pairs after = parse_pairs(frame.before);
    for (const auto& [field, value] : *before) after.emplace(field, "absent");
    std::vector<reports::FieldChange> changes;
    for (const auto& [field, value] : after) {
      if (const std::string& old = before->emplace(field, "absent").first->second; old != value)
        changes.push_back({field, old, value});
    }
    return changes;
  }
  return {};
}

}  // namespace

void tell_story(CaseOutcome& outcome, const Path& folder) {
  reports::CaseResult& result = outcome.result;
  result.log = reports::clipped(os::read_file(folder / "subject.log", SIZE_MAX).value_or(""), 8000);
  if (!outcome.first_violation) return;
  const Timeline& timeline = outcome.evidence.plays.at(outcome.first_violation->play);
  Narrator narrator(outcome.evidence);
  std::size_t violating_line = 0;
  for (std::size_t index = 0; index < timeline.size(); ++index) {
    std::visit(
        [&](const auto& each) {
          if constexpr (requires { narrator.on(each); }) narrator.on(each);
        },
        timeline[index]);
    if (index <= outcome.first_violation->index && !narrator.lines.empty()) violating_line = narrator.lines.size() - 1;
  }
  for (std::size_t index = violating_line - std::min(violating_line, lines_before);
       index < std::min(narrator.lines.size(), violating_line + lines_after); ++index) {
    result.story.emplace_back(narrator.lines[index]).is_violation = index == violating_line;
  }
  result.state_change = state_change_at(timeline, outcome.first_violation->index);
}

}  // namespace swapgate::harness
