#include "unloader.hpp"

namespace swapgate {

void Unloader::note_load(Instance& module) {
  auto open = os::open_descriptors();
  if (!open) return;
  module.strays().descriptors_before = open_before_newest_ = std::move(*open);
  newest_ = module.generation();
}

void Unloader::unload(Module module) noexcept {
  if (!module) return;
  const GenerationId generation = module->generation();
  const Activity activity(engine_.loader_lane(), Step::unload, generation);
  const os::AddressRange range = module->library().range();
  if (range.begin == range.end) return;  // It never was loaded.

  Reason reason = module->destroyed() ? module->strays().remaining() : Reason::destroy_failed;
  if (reason == Reason::none && os::signal_handled_in(range) != 0) reason = Reason::signal_handler;
  if (reason == Reason::none && !module->library().close()) reason = Reason::kept_by_loader;
  if (reason != Reason::none) {
    keep_resident(std::move(module), reason);
    return;
  }
  try {
    guard(range);
    report_new_descriptors(*module);
  } catch (const std::bad_alloc&) {
    engine_.notify(Topic::leak, Reason::none, generation, "out of memory while unloading");
  }
}

void Unloader::keep_resident(Module module, Reason reason) noexcept {
  engine_.notify(Topic::resident, reason, module->generation(), module->path().native(),
                 " stays mapped: ", explain_residence(reason));
  if (++resident_count_ >= engine_.settings.resident_image_cap) {
    engine_.restart_cause = "too many retired images are still mapped";
  }
  Instance::outlive_runtime(std::move(module));
}

// The next image would most likely land on the same addresses, and stale pointers would seem to work. Another thread
// may take the range first; then it stays unguarded.
void Unloader::guard(os::AddressRange range) {
  if (auto mapping = os::Mapping::guard(range)) guards_[guards_made_++ % guards_.size()] = std::move(*mapping);
}

// What was opened since a later module began to load is that one's.
void Unloader::report_new_descriptors(Instance& module) {
  const auto& before = module.strays().descriptors_before;
  const auto open = os::open_descriptors();
  if (!open || !before) return;
  const bool has_successor = newest_ != module.generation();
  for (const int number : *open) {
    if (before->contains(number) || (has_successor && !open_before_newest_.contains(number))) continue;
    if (const auto target = os::describe_descriptor(number)) {
      engine_.notify(Topic::leak, Reason::descriptor_open, module.generation(), "descriptor (", *target,
                     ") was opened while it was loaded and is still open");
    }
  }
}

}  // namespace swapgate
