// The functions through which a module starts a thread or creates a thread key. The supervisor and `inspect` share
// them.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace swapgate {

enum class ThreadEffect : std::uint8_t {
  starts_thread,
  may_start_thread,  // Reason enough for the host to count its threads, but not for a warning.
  creates_key,
};

// Their symbols. For `may_start_thread`, the start of each.
std::vector<std::string_view> calls_with(ThreadEffect effect);

}  // namespace swapgate
