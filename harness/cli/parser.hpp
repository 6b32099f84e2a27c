// Reads a command's words into its parameters. It hides CLI11, which is slow to compile.
#pragma once

#include <map>

#include "cli/command_line.hpp"

namespace swapgate::harness {

// What was typed. It is left to `find_mistake` to say whether that makes sense.
struct Typed {
  std::vector<std::string> words;                                      // After the command's name.
  std::map<const CommandParameter*, std::vector<std::string>> values;  // Of the parameters that were given.
  std::vector<std::string> unexpected;                                 // The words that no parameter took.
  std::string malformed;                                               // Why the words could not be read to their end.
  bool asks_for_help = false;
};

// A negative number does not.
bool looks_like_option(std::string_view word);
Typed parse(const Command& command, std::span<const std::string> words);

}  // namespace swapgate::harness
