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

  const char* cause = module->destroyed() ? module->strays().remaining() : "its destroy failed";
  if (cause == nullptr && os::signal_handled_in(range) != 0) cause = "a signal handler still points into it";
  if (cause == nullptr && !module->library().close()) {
    cause = "the loader keeps it; the usual cause is a thread_local with a destructor";
  }
  if (cause != nullptr) {
    keep_resident(std::move(module), cause);
    return;
  }
  try {
    guard(range);
    report_new_descriptors(*module);
  } catch (const std::bad_alloc&) {
    engine_.notify(Topic::leak, generation, "out of memory while unloading");
  }
}

void Unloader::keep_resident(Module module, const char* cause) noexcept {
  engine_.notify(Topic::resident, module->generation(), module->path().native(), " stays mapped: ", cause);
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
      engine_.notify(Topic::leak, module.generation(), "descriptor ", number, " (", *target,
                     ") was opened while it was loaded and is still open");
    }
  }
}

}  // namespace swapgate
