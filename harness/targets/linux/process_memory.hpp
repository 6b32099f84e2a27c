// Another process's memory, from outside.
#pragma once

#include <cstring>
#include <string>
#include <vector>

#include "support/os/memory.hpp"

namespace swapgate::harness {

struct Region {
  os::AddressRange range;
  std::string permissions;
  std::uint64_t inode = 0;
  std::string path;  // Or a name such as "[heap]", or empty.
  bool is_deleted = false;

  [[nodiscard]] bool is_writable() const { return permissions.starts_with("rw"); }
};
std::vector<Region> regions_of(int process);

struct FileInMemory {
  std::uint64_t base = 0;
  std::uint64_t inode = 0;
  std::string path;
};
// Those that have code mapped.
std::vector<FileInMemory> files_in(const std::vector<Region>& regions);

// The number of bytes read, which is less where the memory ends.
std::size_t read_memory(int process, std::uint64_t address, std::span<std::byte> bytes);
std::string read_memory(int process, std::uint64_t address, std::size_t size);
std::vector<std::uint64_t> read_words(int process, std::uint64_t address, std::size_t count);

}  // namespace swapgate::harness
