#include "cli/commands.hpp"
#include "swapgate/reports/writers.hpp"
#include "system/files.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {

reports::ExitCode compare_command(const std::vector<std::string>& results) {
  std::vector<reports::RunResults> runs;
  for (const Path given : results) {
    const Path file = fs::is_directory(given) ? given / "results.json" : given;
    const std::string text = read_bytes(file);
    try {
      runs.push_back(reports::from_json(text));
    } catch (const std::exception& error) {
      throw ToolError("{} is not a results file of Swapgate: {}", file.native(), error.what());
    }
    if (const std::size_t errors = runs.back().count(reports::Verdict::error)) {
      fmt::print(stderr, "swapgate: {} has {} tool errors, which the tables leave out\n", file.native(), errors);
    }
  }
  fmt::print("{}", reports::to_comparison(runs));
  return reports::ExitCode::pass;
}

}  // namespace swapgate::harness
