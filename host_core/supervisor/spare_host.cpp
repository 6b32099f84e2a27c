#include "spare_host.hpp"

#include <algorithm>

namespace swapgate {

Result<SpareHost::Slots> SpareHost::allocate_slots(std::size_t limit_bytes) {
  auto memory = Blackboard::allocate(limit_bytes);
  if (!memory) return pass_on(memory);
  return Blackboard::attach(*memory).map([&](Blackboard view) { return Slots{std::move(*memory), std::move(view)}; });
}

void SpareHost::start(const SupervisorOptions& options, HostBinary& binary, std::size_t state_bytes) {
  constexpr std::size_t warm_limit_bytes = std::size_t{64} << 20U;  // Twice that lies idle between two reloads.
  if (host_) return;
  if (!slots_ || state_bytes > warm_limit_bytes) {
    auto fresh = allocate_slots(options.checkpoint_limit_bytes);
    if (!fresh) return dismiss();
    slots_ = std::move(*fresh);
  }
  auto image = binary.facts();
  auto blackboard = slots_->view.with_new_page(slots_->memory);
  if (!image || !blackboard) return;
  blackboard->page().standby = {.is_ordered = true,
                                .state_bytes = std::min(state_bytes, warm_limit_bytes),
                                .start_ns = binary.may_change() ? os::file_clock_ns() : 0};
  auto host = HostProcess::spawn(options, binary, std::move(*image), slots_->memory, std::move(*blackboard));
  if (host) host_ = std::move(*host);
}

std::unique_ptr<HostProcess> SpareHost::take(const ImageFacts& image) {
  if (host_ && &host_->image() != &image) host_.reset();
  return std::move(host_);
}

void SpareHost::dismiss() {
  host_.reset();
  slots_.reset();
}

}  // namespace swapgate
