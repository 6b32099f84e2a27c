#pragma once

#include <array>
#include <set>

#include "instance.hpp"

namespace swapgate {

// Unloads an image unless something could still call into it, and makes its addresses fault afterwards.
class Unloader {
 public:
  explicit Unloader(RuntimeContext& context) : context_(context) {}

  // Before its image is loaded.
  void note_load(Instance& module);
  void unload(Module module) noexcept;
  [[nodiscard]] bool is_at_resident_cap() const { return resident_count_ >= context_.settings.resident_image_cap; }

 private:
  void keep_resident(Module module, Reason reason) noexcept;
  void guard(os::AddressRange range);
  void report_new_descriptors(Instance& module);

  RuntimeContext& context_;
  std::array<os::Mapping, 64> guards_;  // Mappings per process are limited, so only the newest are kept.
  std::size_t guards_made_ = 0;
  std::size_t resident_count_ = 0;
  GenerationId newest_ = 0;
  std::set<int> open_before_newest_;
};

}  // namespace swapgate
