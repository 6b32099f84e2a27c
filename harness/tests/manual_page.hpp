// Follows a page of the manual as its reader would.
#pragma once

#include "workshop.hpp"

namespace swapgate::harness {

class ManualPage : public Workshop {
 protected:
  // A block that follows a line such as "`game.zig`:" is that file. One marked sh is run, and must succeed unless a
  // plain block follows it, each of whose lines it must then print. `prelude` comes before each script.
  void follow(std::string_view text, const std::string& prelude = "") {
    std::vector<std::string> parts;  // Prose and blocks, by turns.
    for (std::size_t fence = 0; (fence = text.find("\n```")) != std::string_view::npos; text.remove_prefix(fence + 4)) {
      parts.emplace_back(text.substr(0, fence));
    }
    ASSERT_GT(parts.size(), 1U);
    for (std::size_t index = 1; index < parts.size(); index += 2) {
      std::string_view body = parts[index];
      const std::string_view language = take_word(body, '\n');
      if (const std::string& prose = parts[index - 1]; prose.ends_with("`:\n")) {
        const std::size_t start = prose.rfind('`', prose.size() - 4) + 1;
        scratch.write(prose.substr(start, prose.size() - 3 - start), concat(body, "\n"));
      } else if (language == "sh") {
        const bool shows_output = index + 2 < parts.size() && parts[index + 2].starts_with('\n');
        shell(concat("PATH=" BUILD_PREFIX "/bin:$PATH\n", prelude, "\n", body, shows_output ? " || true" : ""));
      } else {
        for (const std::string& line : split(body, "\n")) EXPECT_THAT(output, HasSubstr(line));
      }
    }
  }

  static std::string page(const std::string& name) { return read_bytes(Path(FIXTURES) / "../../../docs" / name); }

  static bool succeeds(const std::string& script) {
    return run_to_end({.arguments = {"sh", "-c", script}}).exit.succeeded();
  }
};

}  // namespace swapgate::harness
