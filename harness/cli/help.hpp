// What --help prints, and the parts that the man page shares with it.
#pragma once

#include "cli/command_line.hpp"

namespace swapgate::harness {

struct HelpSection {
  std::string heading;
  std::vector<Term> rows;
};

// One for each way to call the command, such as "swapgate replay [OPTIONS] FILE".
std::vector<std::string> usage_forms(const Command& command);
// Its commands, or its arguments and its options under their headings.
std::vector<HelpSection> help_sections(const Command& command);
HelpSection exit_code_section();

std::string usage_text(const Command& command);
std::string help_text(const Command& command);

}  // namespace swapgate::harness
