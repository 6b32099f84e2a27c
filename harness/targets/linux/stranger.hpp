#pragma once

#include <functional>

namespace swapgate::harness {

// Runs `body`, which must not return, in a copy of this process that is nobody's child. So it outlives this process,
// and whatever ends this one's descendants. Returns whether it has started.
bool fork_a_stranger(const std::function<void()>& body);

}  // namespace swapgate::harness
