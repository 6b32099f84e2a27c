// The places where the kernel and the C and C++ libraries keep an address that a program gave them.
#pragma once

#include "tools/trace/address_space.hpp"

namespace swapgate::harness {

struct RuntimeSlot {
  std::string what;  // "the terminate handler"
  std::uint64_t value = 0;
  std::string_view cure;
};

// Those that point into an unloaded image. Signal handlers and pthread keys are not among them.
std::vector<RuntimeSlot> stale_runtime_slots(const AddressSpace& space, const TracedProcess& process);

}  // namespace swapgate::harness
