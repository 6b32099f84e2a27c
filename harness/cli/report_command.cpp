#include <algorithm>

#include "cli/commands.hpp"
#include "runner/output_folder.hpp"
#include "swapgate/reports/terminal.hpp"
#include "swapgate/reports/writers.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {
namespace {

reports::RunResults read_results(const Path& given) {
  const Path file = fs::is_directory(given) ? given / "results.json" : given;
  const std::string text = read_bytes(file);
  try {
    return reports::from_json(text);
  } catch (const std::exception& error) {
    throw ToolError("{} is not a results file of Swapgate: {}", file.native(), error.what());
  }
}

}  // namespace

reports::ExitCode compare_command(const std::vector<std::string>& results) {
  std::vector<reports::RunResults> runs;
  for (const std::string& given : results) {
    if (const std::size_t errors = runs.emplace_back(read_results(given)).count(reports::Verdict::error)) {
      fmt::print(stderr, "swapgate: {} has {} tool errors, which the tables leave out\n", given, errors);
    }
  }
  fmt::print("{}", reports::to_comparison(runs));
  return reports::ExitCode::pass;
}

reports::ExitCode merge_command(const std::vector<std::string>& results, const std::vector<std::string>& presets,
                                const std::string& out) {
  for (const Path given : results) {
    std::error_code absent;
    if (fs::equivalent(fs::is_directory(given) ? given : fs::absolute(given).parent_path(), out, absent)) {
      throw ToolError("{} would be replaced by the merged results; give another --out", given.native());
    }
  }
  const OutputFolder output(out);
  std::vector<reports::RunResults> parts;
  std::vector<reports::CaseResult> unfinished;
  for (const Path given : results) {
    if (!fs::is_directory(given) || fs::exists(given / "results.json")) {
      parts.push_back(read_results(given));
    } else {
      unfinished.push_back({.id = "unfinished/" + given.native(),
                            .verdict = reports::Verdict::skip,
                            .reason = given.native() + " has no results.json, so its run did not end",
                            .is_required = true,
                            .preset = "unknown"});
    }
  }
  reports::RunResults whole = reports::merge(parts, presets);
  std::ranges::copy(unfinished, std::back_inserter(whole.cases));
  reports::Terminal(stdout, reports::Terminal::Style::of(stdout), 0).conclude(whole);
  output.write(whole);
  return reports::exit_code(whole);
}

}  // namespace swapgate::harness
