// What the agent in a process has written down.
#pragma once

#include "tools/trace/agent/protocol.h"
#include "tools/trace/traced_process.hpp"

namespace swapgate::harness {

// A copy of it at one moment. It is empty if the process has no agent.
struct Ledger {
  struct Entry {
    std::uint64_t kind = 0;
    std::uint64_t key = 0;
    os::AddressRange range;
    std::uint64_t site = 0;
  };

  explicit Ledger(const TracedProcess& process);

  std::vector<Entry> entries;
  std::vector<trace_tls_block> tls_blocks;
  std::uint64_t robust_list_offset = 0;
};

// The destructor of each pthread key that is in use, or 0 where it has none.
std::vector<std::uint64_t> key_destructors_of(const TracedProcess& process);
// Whether the agent has had to leave something out.
bool has_ledger_overflowed(const TracedProcess& process);

}  // namespace swapgate::harness
