#include "spare_host.hpp"

#include <algorithm>

namespace swapgate {

void SpareHost::start(const SupervisorOptions& options, HostBinary& binary, std::size_t state_bytes) {
  constexpr std::size_t warm_limit_bytes = std::size_t{64} << 20U;  // Twice that lies idle between two reloads.
  if (host_) return;
  if (!memory_ || state_bytes > warm_limit_bytes || !Blackboard::renew(*memory_)) {
    auto fresh = Blackboard::allocate(options.checkpoint_limit_bytes);
    if (!fresh) return dismiss();
    memory_ = std::move(*fresh);
  }
  const Blackboard::Page::Standby standby{.is_ordered = true,
                                          .state_bytes = std::min(state_bytes, warm_limit_bytes),
                                          .start_ns = binary.may_change() ? os::file_clock_ns() : 0};
  auto host = binary.facts().and_then(
      [&](ImageRef image) { return HostProcess::spawn(options, binary, std::move(image), *memory_, standby); });
  if (host) host_ = std::move(*host);
}

std::unique_ptr<HostProcess> SpareHost::take(const ImageFacts& image) {
  if (host_ && &host_->image() != &image) host_.reset();
  return std::move(host_);
}

void SpareHost::dismiss() {
  host_.reset();
  memory_.reset();
}

}  // namespace swapgate
