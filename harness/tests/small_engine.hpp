// Puts the small engine and its game before the program.
#pragma once

#include "workshop.hpp"

namespace swapgate::harness {

class SmallEngine : public Workshop {
 protected:
  SmallEngine() {
    fs::create_directories(scratch / "lib");
    fs::copy_file(SMALL_GAME, scratch / "lib/game.so");
  }

  // The command and its options come first. With `path` the engine is given a private one.
  [[nodiscard]] static Words arguments(const std::string& first, const std::string& habits,
                                       const std::string& path = "{module}") {
    Words words = split(first);
    words.insert(words.end(), {"--module", "lib/game.so", "--", SMALL_ENGINE, path});
    std::ranges::copy(split(habits), std::back_inserter(words));
    return words;
  }

  int judge(const std::string& first, const std::string& habits = "") { return run(arguments(first, habits)); }

  // Each as "rule: cause".
  [[nodiscard]] std::set<std::string> causes() const {
    std::set<std::string> found;
    for (const reports::CaseResult& result : results().cases) {
      for (const reports::Finding& finding : result.findings) {
        if (finding.severity == reports::Severity::error) found.insert(finding.rule + ": " + finding.cause);
      }
    }
    return found;
  }
};

}  // namespace swapgate::harness
