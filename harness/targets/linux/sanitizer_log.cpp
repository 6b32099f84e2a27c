#include "targets/linux/sanitizer_log.hpp"

#include <algorithm>
#include <utility>

#include "targets/linux/sanitizer_options.hpp"
#include "targets/linux/sanitizer_reports.hpp"
#include "targets/linux/sanitizer_trouble.hpp"

namespace swapgate::harness {
namespace {

constexpr std::string_view report_file_stem = "sanitizer";
constexpr std::size_t unsearched_limit_bytes = std::size_t{1} << 20U;
constexpr std::size_t gathered_reports_limit = 100;

}  // namespace

std::vector<std::string> SanitizerLog::environment() const { return sanitizer_variables(folder_ / report_file_stem); }

void SanitizerLog::note_output(std::string_view output) {
  output_ += output;
  if (output_.size() < unsearched_limit_bytes) return;
  const std::size_t last_break = output_.rfind('\n');
  const std::string unfinished_line = last_break != std::string::npos ? output_.substr(last_break + 1) : "";
  const std::string text = std::exchange(output_, unfinished_line);
  search(std::string_view(text).substr(0, text.size() - unfinished_line.size()));
}

std::vector<std::string> SanitizerLog::take_reports() {
  std::string text = std::exchange(output_, {});
  for (const std::string& name : os::list_folder(folder_).value_or(std::vector<std::string>())) {
    if (!name.starts_with(report_file_stem)) continue;
    const std::string bytes = read_bytes(folder_ / name);
    text += "\n" + bytes.substr(std::min(std::exchange(bytes_read_[name], bytes.size()), bytes.size()));
  }
  search(text);
  return std::exchange(reports_, {});
}

void SanitizerLog::search(std::string_view text) {
  require_working_sanitizers(text);
  for (std::string& report : find_sanitizer_reports(text)) {
    if (reports_.size() < gathered_reports_limit) reports_.push_back(std::move(report));
  }
}

}  // namespace swapgate::harness
