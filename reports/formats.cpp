#include "swapgate/reports/formats.hpp"

#include <algorithm>
#include <array>

namespace swapgate::reports {

// Each has a file of its own.
// NOLINTNEXTLINE(readability-redundant-declaration): only in joined sources.
Writer write_junit, write_html, write_sarif, write_markdown, write_json;

// results.json comes last, since a folder that has it counts as finished.
std::span<const Format> formats() {
  static constexpr auto rows = std::to_array<Format>({
      {.file = "junit.xml", .write = write_junit, .mark = R"(<testsuites name="swapgate")"},
      {.file = "report.html", .write = write_html, .mark = R"("generator" content="swapgate")"},
      {.file = "results.sarif", .write = write_sarif, .mark = R"("tool": "swapgate")"},
      {.file = "summary.md", .write = write_markdown, .mark = "<!-- swapgate -->"},
      {.file = "results.json", .write = write_json, .mark = R"("tool": "swapgate")"},
  });
  return rows;
}

bool is_own_report(std::string_view text) {
  const auto is_marked = [start = text.substr(0, 200)](const Format& format) {
    return start.find(format.mark) != std::string_view::npos;
  };
  // The form of bench.json has no room for a mark.
  const bool is_bench = text.starts_with("[\n {\n  \"name\"") && text.find("/swapgate/p50\"") != std::string_view::npos;
  return text.empty() || is_bench || std::ranges::any_of(formats(), is_marked);
}

}  // namespace swapgate::reports
