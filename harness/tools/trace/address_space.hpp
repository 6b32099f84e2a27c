// A traced process at one moment: what its addresses mean, and its threads' stacks.
#pragma once

#include <array>

#include "targets/linux/process_memory.hpp"
#include "tools/trace/agent/protocol.h"
#include "tools/trace/traced_process.hpp"

namespace swapgate::harness {

inline constexpr std::uint64_t page_bytes = 4096;

using Registers = std::array<std::uint64_t, TRACE_REGISTERS>;
// Of the files that processes start with, by inode and path.
using FileCache = std::map<std::string, std::shared_ptr<const ImageFile>>;

// The images and regions that a process had when this was made.
class AddressSpace {
 public:
  AddressSpace(const TracedProcess& process, FileCache& files);

  [[nodiscard]] int process() const { return process_; }
  [[nodiscard]] const std::vector<Mapped>& images() const { return images_; }
  [[nodiscard]] std::vector<int> threads() const;
  [[nodiscard]] const std::vector<Region>& regions() const { return regions_; }
  [[nodiscard]] Spot spot(std::uint64_t address) const;
  // 0 if it cannot be read.
  [[nodiscard]] std::uint64_t word_at(std::uint64_t address) const;
  // Also through images that are gone.
  [[nodiscard]] Stack unwind(const Registers& registers) const;
  // Empty if the thread is plainly not inside the range. Nothing if it cannot be examined.
  [[nodiscard]] std::optional<Stack> stack_if_inside(int thread, os::AddressRange range) const;
  // The first argument of the system call in which the thread sleeps, or 0.
  [[nodiscard]] std::uint64_t address_awaited_by(int thread) const;

 private:
  // The call's number and arguments, the stack pointer and the instruction's address. Empty if it runs.
  [[nodiscard]] std::vector<std::uint64_t> sleep_of(int thread) const;
  [[nodiscard]] bool may_be_inside(int thread, os::AddressRange range) const;

  int process_;
  std::vector<Region> regions_;
  std::vector<Mapped> images_;
};

// Up to the first null byte, and no longer than a path. Empty if it cannot be read.
std::string read_text(int process, std::uint64_t address);
// Where a file's segments are, in whole pages, before its bias is added.
os::AddressRange extent_of(const LibraryFile& file);

}  // namespace swapgate::harness
