// The cures for a WebAssembly subject, where the usual one speaks of dlopen, forks or debuggers.
#pragma once

#include <map>

#include "results/causes.hpp"

namespace swapgate::harness {

inline std::map<Cause, std::string_view> wasm_cures() {
  constexpr std::string_view catch_candidates =
      "Catch what the instantiation and each call into a candidate throw, and let proc_exit throw too.";
  constexpr std::string_view fall_back =
      "When a call into the game fails, give that instance up, and go back to the one before with its own memory.";
  return {
      {Cause::pointer_kept,
       "Do not copy pointers. Carry what they point to, or an id, and set them again in the new instance."},
      {Cause::old_code_runs,
       "Fetch the file without a cache, and take every function anew from the new instance's exports."},
      {Cause::partial_file,
       "A file that ends between two sections still compiles. Put a custom section into each build, and look for it "
       "with WebAssembly.Module.customSections before you instantiate."},
      {Cause::unfit_library, "Check WebAssembly.Module.exports before you instantiate, which runs the start function."},
      {Cause::crash_untried, catch_candidates},
      {Cause::crash_in_play, fall_back},
      {Cause::frame_error, fall_back},
      {Cause::hang_untried, "Try each candidate in a worker, and terminate that at a deadline."},
      {Cause::hang_in_play, "Run the game in a worker, and replace one that stops answering, from a checkpoint."},
      {Cause::reload_fails, "Read the subject's output; the defect is in the reloader or its adapter."},
      {Cause::memory_leak,
       "A linear memory never shrinks. Free what a reload allocates in it, or give each build a new one."},
  };
}

}  // namespace swapgate::harness
