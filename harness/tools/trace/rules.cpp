#include "tools/trace/rules.hpp"

#include <array>

namespace swapgate::harness {

std::span<const RuleText> trace_rules() {
  static constexpr auto texts = std::to_array<RuleText>({
      {"use-after-unload", "Nothing calls, reads or writes an unloaded image"},
      {"thread-in-image", "No thread is inside an image when it is unloaded"},
      {"handler-in-image", "No signal handler or thread-exit destructor is left pointing into it"},
      {"stale-reopen", "Opening a changed file does not return the old code"},
      {"overwritten", "No loaded file is written to"},
      {"stays-mapped", "No closed image stays, and keeps new code or fresh statics from arriving"},
      {"stale-pointer", "No reachable pointer into an image is left a generation after its unload"},
      {"growth", "Images, threads and descriptors do not grow with each reload"},
  });
  return texts;
}

}  // namespace swapgate::harness
