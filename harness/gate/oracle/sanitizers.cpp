// sanitizer: every report is one that a planted fault was meant to cause.
#include "gate/oracle/checkers.hpp"
#include "image/symbolizer.hpp"
#include "targets/linux/sanitizer_reports.hpp"

namespace swapgate::harness {
namespace {

template <class Kind>
std::vector<Seen<Kind>> events_of(int process, const std::vector<Play>& plays) {
  std::vector<Seen<Kind>> found;
  for (const Play& play : plays) {
    for (const auto& seen : play.events<Kind>()) {
      if (seen.by.process == process) found.push_back(seen);
    }
  }
  return found;
}

bool is_planted(const std::string& report, const std::vector<Seen<event::Fault>>& faults) {
  return std::ranges::any_of(faults, [&](const auto& fault) {
    const FaultKind& kind = *fault.event.kind;
    return kind.ends_process() ? is_about_a_deadly_signal(report)
                               : !kind.sanitizer_report.empty() && contains(report, kind.sanitizer_report);
  });
}

// Reports begin with "==PID==".
int process_of(std::string_view report) {
  return report.starts_with("==") ? parse_number<int>(report.substr(2, report.find('=', 2) - 2)).value_or(0) : 0;
}

// A sanitizer cannot name code that was unloaded, or puts it in the wrong file.
// The newest image at that address is the likeliest.
std::string name_unloaded_code(std::string_view report, const Evidence& evidence,
                               const std::vector<Seen<event::Loaded>>& loads) {
  std::string named;
  while (!report.empty()) {
    std::string line(take_word(report, '\n'));
    const std::vector<std::string> words = split(line);
    const bool is_unnamed = words.size() > 2 && words[1].starts_with("0x") && words[2] != "in";
    const std::uint64_t address = is_unnamed ? parse_number<std::uint64_t>(words[1].substr(2), 16).value_or(0) : 0;
    for (auto load = loads.rbegin(); address != 0 && load != loads.rend(); ++load) {
      if (!evidence.modules.contains(load->by.generation)) continue;
      const auto image = Symbolizer::from_image(evidence.modules.at(load->by.generation), load->event.base);
      if (!image.covers(address)) continue;
      const std::string place = image.describe(address);
      line = fmt::format("    {} {} in unloaded {}", words[0], place.substr(0, place.rfind(" (")),
                         evidence.label(load->by.generation));
      break;
    }
    named += line + "\n";
  }
  return named;
}

}  // namespace

void check_sanitizers(const Evidence& evidence, const std::vector<Play>& plays, Findings& findings) {
  if (evidence.is_sanitized) findings.checked(Rule::sanitizer);
  for (const std::string& report : evidence.sanitizer_reports) {
    const int process = process_of(report);
    const std::string named = name_unloaded_code(report, evidence, events_of<event::Loaded>(process, plays));
    if (!is_planted(report, events_of<event::Fault>(process, plays))) {
      const bool is_leak = contains(report, "LeakSanitizer");
      findings.add({Rule::sanitizer, is_leak ? Cause::memory_leak : Cause::sanitizer_report, plays.front().end()}, "{}",
                   named);
    } else if (!is_about_a_deadly_signal(report)) {
      findings.note(Rule::sanitizer, "as planted: " + named);
    }
  }
}

}  // namespace swapgate::harness
