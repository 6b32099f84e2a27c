#include "unloader.hpp"

#include "support/os/census.hpp"

namespace swapgate {

void Unloader::note_load(Instance& module) {
  if (module.path().empty()) return;  // Code that is linked in is never unloaded.
  auto open = os::open_descriptors();
  if (!open) return;
  module.leftovers().descriptors_before = open_before_newest_ = std::move(*open);
  newest_ = module.generation();
}

void Unloader::unload(Module module) noexcept {
  if (!module) return;
  const GenerationId generation = module->generation();
  const Activity activity(context_.loader_heartbeat(), Step::unload, generation);
  module->free_postponed();
  const os::AddressRange range = module->code() != nullptr ? module->code()->range() : os::AddressRange();
  if (range.begin == range.end) return;  // It never was loaded, or is a part of the program.

  Reason reason = module->destroyed() ? module->leftovers().remaining() : Reason::destroy_failed;
  if (reason == Reason::none && os::has_handler_in(range)) reason = Reason::signal_handler;
  if (reason == Reason::none && !module->code()->unload()) reason = Reason::kept_by_loader;
  if (reason != Reason::none) {
    keep_resident(std::move(module), reason);
    return;
  }
  try {
    guard(range);
    report_new_descriptors(*module);
  } catch (const std::bad_alloc&) {
    context_.notify(Topic::leak, Reason::none, generation, "out of memory while unloading");
  }
}

void Unloader::keep_resident(Module module, Reason reason) noexcept {
  context_.notify(Topic::resident, reason, module->generation(), module->path(),
                  " stays mapped: ", explain_residence(reason));
  if (++resident_count_ >= context_.settings.resident_image_cap) {
    context_.restart_cause = "too many retired images are still mapped";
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
  const auto& before = module.leftovers().descriptors_before;
  const auto open = os::open_descriptors();
  if (!open || !before) return;
  const bool has_successor = newest_ != module.generation();
  for (const int number : *open) {
    if (before->contains(number) || (has_successor && !open_before_newest_.contains(number))) continue;
    if (const auto target = os::describe_descriptor(number)) {
      context_.notify(Topic::leak, Reason::descriptor_open, module.generation(), "descriptor (", *target,
                      ") was opened while it was loaded and is still open");
    }
  }
}

}  // namespace swapgate
