// Any file gets a verdict, each finding is under a listed rule, and no file differs from itself.
#include <algorithm>

#include "system/tool_error.hpp"
#include "target.hpp"
#include "tools/inspect/inspection.hpp"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace swapgate::harness;
  static const TemporaryFolder folder;
  const std::string file = folder.path() / "game.so";
  write_bytes(file, swapgate::fuzz::as_text(data, size));
  // The seed serves as the host too. With none, each run would read the C library.
  try {
    const auto results = inspect({file, TYPED_MODULE, TYPED_MODULE, {"World"}, {"tick"}}).results();
    REQUIRE(!results.cases.empty());
    for (const auto& result : results.cases) {
      for (const auto& finding : result.findings) REQUIRE(std::ranges::count(results.rules, finding.rule) == 1);
    }
    const auto with_itself = inspect({file, TYPED_MODULE, file, {"World"}}).results();
    for (const auto& result : with_itself.cases) {
      REQUIRE(result.verdict != swapgate::reports::Verdict::fail || !result.broken_rules().contains("layout"));
    }
  } catch (const ToolError& error) {
    REQUIRE(*error.what() != '\0');
  }
  return 0;
}
