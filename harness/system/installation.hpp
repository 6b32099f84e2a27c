#pragma once

#include "system/files.hpp"

namespace swapgate::harness {

// Where Swapgate's own files are, relative to the running program.
struct Installation {
  Path programs;  // libexec/swapgate: the built-in subjects.
  Path share;     // share/swapgate: specimen, project, subjects, scenarios, cmake.
  Path include;

  static Installation of_this_program();
  static Installation at(const Path& prefix);
};

// "0.1.0"
std::string_view own_version();
// The CMake preset that it was built with.
std::string_view own_preset();

}  // namespace swapgate::harness
