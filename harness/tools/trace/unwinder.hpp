#pragma once

#include <array>
#include <memory>

#include "tools/trace/agent/protocol.h"
#include "tools/trace/image_file.hpp"

namespace swapgate::harness {

using Registers = std::array<std::uint64_t, TRACE_REGISTERS>;
class AddressSpace;

// Walks the stacks of traced processes. It keeps the unwinding tables that it has opened for the next walk.
class Unwinder {
 public:
  Unwinder();
  Unwinder(const Unwinder&) = delete;
  Unwinder& operator=(const Unwinder&) = delete;
  ~Unwinder();

  // The thread must be waiting or stopped.
  Stack unwind(const AddressSpace& space, const Registers& registers);

 private:
  struct Session;

  std::unique_ptr<Session> session_;
};

}  // namespace swapgate::harness
