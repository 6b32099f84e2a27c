#include "tools/trace/rules.hpp"

#include <array>

namespace swapgate::harness {

std::span<const RuleText> trace_rules() {
  static constexpr auto texts = std::to_array<RuleText>({
      {"use-after-unload", "Nothing calls, reads or writes an unloaded image"},
      {"thread-in-image", "No thread is inside an image when it is unloaded"},
      {"handler-in-image", "No signal handler or thread-exit destructor is left pointing into it"},
      {"slot-in-image", "Nothing that the C or C++ runtime keeps for the program is left pointing into it"},
      {"crash-at-reload", "After a close, no constructor, destructor or closed module ends the process"},
      {"stale-reopen", "Opening a changed file does not return the old code"},
      {"overwritten", "No loaded file is written to"},
      {"stays-mapped", "No closed image stays, and keeps new code or fresh statics from arriving"},
      {"stale-pointer", "No reachable pointer into an image is left a generation after its unload"},
      {"old-generation", "Nothing leads to the code of a generation that is still open, but long replaced"},
      {"foreign-key", "A module's destructor deletes no pthread key that another library has created"},
      {"leak", "No generation leaves heap memory that nothing points to"},
      {"growth", "Images, threads, descriptors, pthread keys and memory do not grow with each reload"},
  });
  return texts;
}

}  // namespace swapgate::harness
