// What is wrong with a command line, in words for someone who has not read the manual.
#pragma once

#include "cli/parser.hpp"

namespace swapgate::harness {

// "; did you mean 'x'?", or nothing if no name is near.
std::string near_miss(std::string_view word, const std::vector<std::string>& names);
// For a word that is none of the group's commands.
std::string explain_unknown_command(const Command& group, const std::string& word);
// Empty if the command can run.
std::string find_mistake(const Command& program, const Command& command, const Typed& typed);
// What to do about a value that a failed command's message names, or about an engine that cannot start. May be empty.
std::string advice_on(std::string_view failure, const Command& command, const Typed& typed);

}  // namespace swapgate::harness
