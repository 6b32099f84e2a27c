#include "oracle/sanitizer_reports.hpp"

#include <array>
#include <utility>

#include "oracle/checker.hpp"
#include "swapgate/symbolizer.hpp"
#include "system/text.hpp"

namespace swapgate::harness {
namespace {

constexpr std::size_t report_limit_bytes = 8192;

bool starts_report(std::string_view line) {
  return (contains(line, "Sanitizer") &&
          (contains(line, "ERROR: ") || contains(line, "FATAL: ") || contains(line, "CHECK failed"))) ||
         contains(line, "WARNING: ThreadSanitizer") || contains(line, ": runtime error: ") ||
         contains(line, "has encountered a fatal error");
}

bool is_deadly_signal(const std::string& report) {
  return std::ranges::any_of(std::array{": SEGV on", ": stack-overflow on", ": ILL on", ": ABRT on", ": BUS on"},
                             [&](const char* kind) { return contains(report.substr(0, report.find('\n')), kind); });
}

struct Load {
  int generation;
  std::uint64_t base;
};

// What the specimen witnessed that bears on sanitizer reports.
struct Background {
  explicit Background(const Evidence& evidence) {
    for (const Timeline& timeline : evidence.plays) {
      for (const Observation& observation : timeline) {
        if (const auto* seen = std::get_if<Witnessed>(&observation)) note(*seen);
      }
    }
  }

  void note(const Witnessed& seen) {
    std::string_view details = seen.details;
    if (seen.event == "loaded")
      loads[seen.process].push_back({seen.generation, parse_number<std::uint64_t>(take_word(details)).value_or(0)});
    if (const auto firing = Firing::in(seen)) fired.emplace(seen.process, &firing->kind);
  }

  [[nodiscard]] bool is_planted(const std::string& report, int process) const {
    const auto [begin, end] = fired.equal_range(process);
    return std::any_of(begin, end, [&](const auto& entry) {
      const FaultKind& kind = *entry.second;
      return kind.ends_process() ? is_deadly_signal(report)
                                 : !kind.sanitizer_report.empty() && contains(report, kind.sanitizer_report);
    });
  }

  std::map<int, std::vector<Load>> loads;
  std::multimap<int, const FaultKind*> fired;
};

// Reports begin with "==PID==".
int process_of(std::string_view report) {
  return report.starts_with("==") ? parse_number<int>(report.substr(2, report.find('=', 2) - 2)).value_or(0) : 0;
}

// A sanitizer cannot name code that was unloaded, or puts it in the wrong file.
// The newest image at that address is the likeliest.
std::string name_unloaded_code(std::string_view report, const Evidence& evidence, const std::vector<Load>& loads) {
  std::string named;
  while (!report.empty()) {
    std::string line(take_word(report, '\n'));
    const std::vector<std::string> words = split(line);
    const bool is_unnamed = words.size() > 2 && words[1].starts_with("0x") && words[2] != "in";
    const std::uint64_t address = is_unnamed ? parse_number<std::uint64_t>(words[1].substr(2), 16).value_or(0) : 0;
    for (auto load = loads.rbegin(); address != 0 && load != loads.rend(); ++load) {
      if (!evidence.modules.contains(load->generation)) continue;
      const auto image = Symbolizer::from_image(evidence.modules.at(load->generation), load->base);
      if (!image.covers(address)) continue;
      const std::string place = image.describe(address);
      line = fmt::format("    {} {} in unloaded {}", words[0], place.substr(0, place.rfind(" (")),
                         label(evidence, load->generation));
      break;
    }
    named += line + "\n";
  }
  return named;
}

}  // namespace

std::vector<std::string> find_sanitizer_reports(std::string_view log) {
  std::vector<std::string> reports;
  std::string heading;
  bool is_open = false;
  bool has_leak = false;
  while (!log.empty()) {
    const std::string line = std::string(take_word(log, '\n')) + "\n";
    const bool starts_leak = is_open && (line.starts_with("Direct leak of") || line.starts_with("Indirect leak of"));
    if (starts_report(line)) {
      reports.push_back(heading = line);
      is_open = true;
      has_leak = false;
    } else if (starts_leak && std::exchange(has_leak, true)) {
      reports.push_back(heading + line);
    } else if (is_open && reports.back().size() < report_limit_bytes) {
      reports.back() += line;
    }
    if (line.starts_with("SUMMARY: ")) is_open = false;
  }
  return reports;
}

void check_sanitizers(const Evidence& evidence, Verdicts& verdicts) {
  if (evidence.sanitized) verdicts.checked(Rule::sanitizer);
  if (evidence.sanitizer_reports.empty()) return;
  Background background(evidence);
  for (const std::string& report : evidence.sanitizer_reports) {
    const int process = process_of(report);
    const std::string named = name_unloaded_code(report, evidence, background.loads[process]);
    if (!background.is_planted(report, process)) {
      verdicts.violated(Rule::sanitizer, named);
    } else if (!is_deadly_signal(report)) {
      verdicts.note(Rule::sanitizer, "as planted: " + named);
    }
  }
}

}  // namespace swapgate::harness
