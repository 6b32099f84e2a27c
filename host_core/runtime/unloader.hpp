#pragma once

#include <array>
#include <set>

#include "instance.hpp"

namespace swapgate {

// Unloads an image unless something could still call into it, and makes its addresses fault afterwards.
class Unloader {
 public:
  explicit Unloader(Engine& engine) : engine_(engine) {}

  void note_load();
  void unload(Module module) noexcept;

 private:
  void keep_resident(Module module, const char* cause) noexcept;
  void guard(os::AddressRange range);
  void report_new_descriptors(GenerationId generation);

  Engine& engine_;
  std::array<os::Mapping, 64> guards_;  // Mappings per process are limited, so only the newest are kept.
  std::size_t guards_made_ = 0;
  std::size_t resident_count_ = 0;
  std::optional<std::set<int>> known_descriptors_;
};

}  // namespace swapgate
