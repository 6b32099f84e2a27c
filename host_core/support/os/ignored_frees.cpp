#include "support/os/watched_imports.hpp"

namespace swapgate::os {

IgnoredFrees::IgnoredFrees(PostponedFrees* postponed) noexcept {
  ignores_frees = true;
  postponed_frees = address_sanitizer_present() ? nullptr : postponed;
}

IgnoredFrees::~IgnoredFrees() {
  ignores_frees = false;
  postponed_frees = nullptr;
}

}  // namespace swapgate::os
