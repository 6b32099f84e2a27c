// Running the compiler, for modules and for the programs that are built only when a run needs them.
#pragma once

#include "gate/generator/toolchain.hpp"

namespace swapgate::harness {

// In the environment of each process that works for the harness, and so is not the subject's.
inline constexpr std::string_view generator_mark = "SWAPGATE_GENERATOR=1";

// The files that the compiler's -M has listed.
Words prerequisites(const std::string& rules);
// Returns its output. If it fails, this throws, and says that `what` does not compile.
std::string run_compiler(const Words& command, const Path& folder, std::string_view what);

// How to make one program.
struct ProgramRecipe {
  Words command;  // The compiler with its flags and sources, but no output.
  Path folder;    // Where that runs.
  std::string name;
};

// Returns its file in the cache. It is compiled again when the command, or a file that went into it, has changed.
Path compile_program(const ProgramRecipe& recipe, const Path& cache);

}  // namespace swapgate::harness
