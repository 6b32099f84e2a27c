#include "targets/linux/sanitizer_reports.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "system/text.hpp"

namespace swapgate::harness {
namespace {

constexpr std::size_t report_limit_bytes = 8192;

bool starts_report(std::string_view line) {
  if (contains(line, "possibly due to high-entropy ASLR")) return false;  // It starts again without.
  return (contains(line, "Sanitizer") &&
          (contains(line, "ERROR: ") || contains(line, "FATAL: ") || contains(line, "CHECK failed"))) ||
         contains(line, "WARNING: ThreadSanitizer") || contains(line, "WARNING: MemorySanitizer") ||
         contains(line, ": runtime error: ") || contains(line, "has encountered a fatal error");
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

bool is_about_a_deadly_signal(std::string_view report) {
  const std::string_view heading = take_word(report, '\n');
  return std::ranges::any_of(std::array{": SEGV on", ": stack-overflow on", ": ILL on", ": ABRT on", ": BUS on"},
                             [&](const char* kind) { return contains(heading, kind); });
}

}  // namespace swapgate::harness
