// What to do about a path of the wrong kind. It is asked for only after a command has failed, and follows the error.
#pragma once

#include "cli/command_line.hpp"

namespace swapgate::harness {

// Each gives the advice unless the path is as its name says.
Advise unless_exists(std::string advice);
Advise unless_file_ending_in(std::string extension, std::string advice);
Advise unless_shared_library(std::string advice);
// The file itself, or a folder that has one of this name.
Advise unless_is_or_has(std::string name, std::string advice);
Advise unless_writable_folder(std::string advice);

// For the first word of a command. Empty if that program can be started.
std::string advice_on_program(const std::string& program);

}  // namespace swapgate::harness
