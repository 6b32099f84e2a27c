// The cures for a WebAssembly subject, where the usual one speaks of dlopen, forks or debuggers.
#pragma once

#include "results/causes.hpp"

namespace swapgate::harness {

// Empty if the usual one holds.
constexpr std::string_view wasm_cure_for(Cause cause) {
  switch (cause) {
    case Cause::pointer_kept:
      return "Do not copy pointers. Carry what they point to, or an id, and set them again in the new instance.";
    case Cause::old_code_runs:
      return "Fetch the file without a cache, and take every function anew from the new instance's exports.";
    case Cause::partial_file:
      return "A file that ends between two sections still compiles. Put a custom section into each build, and look "
             "for it with WebAssembly.Module.customSections before you instantiate.";
    case Cause::unfit_library:
      return "Check WebAssembly.Module.exports before you instantiate, which runs the start function.";
    case Cause::crash_untried:
    case Cause::module_exits:
      return "Catch what the instantiation and each call into a candidate throw, and let proc_exit throw too.";
    case Cause::crash_in_play:
    case Cause::frame_error:
      return "Catch what a call into the game throws. Give that instance up, and go back to the one before with its "
             "own memory.";
    case Cause::hang_untried:
      return "Try each candidate in a worker, and terminate that at a deadline.";
    case Cause::hang_in_play:
      return "Run the game in a worker, and replace one that stops answering, from a checkpoint.";
    case Cause::reload_fails: return "Read the subject's output; the defect is in the reloader or its adapter.";
    case Cause::memory_leak:
      return "A linear memory never shrinks. Free what a reload allocates in it, or give each build a new one.";
    default: return {};
  }
}

}  // namespace swapgate::harness
