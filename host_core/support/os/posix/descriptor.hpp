// A handle on POSIX is a descriptor. Only code that is itself for POSIX may include this folder.
#pragma once

#include "support/os/handle.hpp"

namespace swapgate::os {

inline Handle handle_of(int descriptor) { return descriptor < 0 ? Handle::none : static_cast<Handle>(descriptor); }
// Takes what a call such as open returned, also if that failed.
inline OwnedHandle own(int descriptor) { return OwnedHandle(handle_of(descriptor)); }

inline int descriptor_of(Handle handle) { return static_cast<int>(handle); }
inline int descriptor_of(const OwnedHandle& handle) { return descriptor_of(handle.get()); }

// A child finds the handles that it was given from here on.
inline constexpr int first_passed_descriptor = 3;

}  // namespace swapgate::os
