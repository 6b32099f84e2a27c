// The command line is linked into two programs. `swapgate` has every command. `swapgate-gate` has only `run`, and is
// not installed: it lets the first `./dev run` give its verdict without compiling the tools.
#pragma once

#include <vector>

#include "cli/command_line.hpp"
#include "cli/rule_book.hpp"
#include "subjects/observer.hpp"

namespace swapgate::harness {

// Each is a file in commands/.
using AddCommand = void(Command& program);

struct Edition {
  std::vector<AddCommand*> commands;  // In the order of the help.
  std::vector<RuleChapter> rules;
  MakeObserver make_trace_observer;
};

// A program links one of the files in editions/.
Edition edition();

}  // namespace swapgate::harness
