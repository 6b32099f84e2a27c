// What a shell offers when the user presses Tab. The scripts in shells/ ask `swapgate __complete WORD...` for it.
#pragma once

#include "cli/command_line.hpp"

namespace swapgate::harness {

// `words` follow the program's name, and the last is the one being typed, even if it is empty.
// The first line of the answer says what the shell should add by itself: nothing, files, folders or programs. Each
// other line is a word to offer, a tab, and what it means. For "--option=value" the words are for the value alone.
std::string complete(const Command& program, std::span<const std::string> words);

}  // namespace swapgate::harness
