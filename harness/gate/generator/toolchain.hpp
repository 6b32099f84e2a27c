#pragma once

#include <string>
#include <vector>

#include "subjects/subject.hpp"

namespace swapgate::harness {

using Words = std::vector<std::string>;

// The compilers for a subject's modules: its own, CC and CXX, or those that built Swapgate. A built-in subject's
// modules get the sanitizer that it was built with.
struct Toolchain {
  Words c;
  Words cpp;
  Words sanitizer_flags;
  std::string version;  // Of the C compiler.

  // CC and CXX, or the compilers that built Swapgate. They are not tried.
  static Toolchain usual();
  // Throws if there is no C compiler.
  static Toolchain find(const Subject& subject);
  // The first line that a compiler prints about itself.
  static std::string version_of(Words compiler);
};

inline Words& operator+=(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

inline Words operator+(Words words, const Words& more) { return words += more; }

}  // namespace swapgate::harness
