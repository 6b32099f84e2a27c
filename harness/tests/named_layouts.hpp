#pragma once

#include "tools/inspect/parts.hpp"
#include "workshop.hpp"

namespace swapgate::harness {

// Compares the libraries "old" and "new", one type at a time.
class NamedLayouts : public Workshop {
 protected:
  // Every type whose name says what is expected of it. The changes of `unseen` are a known limit, and pass.
  void expect_verdicts(const std::string& source, std::size_t least, const std::string& ending = ".so",
                       const std::set<std::string>& unseen = {}) {
    std::set<std::string> names;
    for (const std::string& word : split(source, " (){}<>,:;*\n")) {
      if ((word.starts_with("Same") && word.size() > 4) || (word.starts_with("Changed") && word.size() > 7))
        names.insert(word);
    }
    EXPECT_GE(names.size(), least);
    const LibraryFile old_file(scratch / ("old" + ending));
    const LibraryFile new_file(scratch / ("new" + ending));
    const DebugInfo old_debug(old_file.path());
    const DebugInfo new_debug(new_file.path());
    const Authorship authors(new_debug, {});
    for (const std::string& name : names) {
      Review review(name, {});
      check_types({old_file, old_debug}, {new_file, new_debug}, {.states = {name}}, authors, review);
      const bool passes = name.starts_with("Same") || unseen.contains(name);
      EXPECT_EQ(reports::exit_code(review.results()), passes ? reports::ExitCode::pass : reports::ExitCode::finding)
          << name << "\n"
          << reports::to_diagnostics(review.results(), false);
    }
  }
};

}  // namespace swapgate::harness
