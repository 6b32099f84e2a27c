#include "targets/linux/process_memory.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>

#include "support/os/posix/descriptor.hpp"
#include "system/text.hpp"
#include "targets/linux/process_rights.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {

std::vector<Region> regions_of(int process) {
  std::vector<Region> regions;
  const std::string maps = read_proc(process, "maps");
  for (std::string_view rest = maps; !rest.empty();) {
    std::string_view line = take_word(rest, '\n');
    Region& region = regions.emplace_back();
    region.range.begin = parse_number<std::uint64_t>(take_word(line, '-'), 16).value_or(0);
    region.range.end = parse_number<std::uint64_t>(take_word(line), 16).value_or(0);
    region.permissions = take_word(line);
    take_word(line);  // The offset.
    take_word(line);  // The device.
    region.inode = parse_number<std::uint64_t>(take_word(line)).value_or(0);
    constexpr std::string_view deleted = " (deleted)";
    region.is_deleted = line.ends_with(deleted);
    if (region.is_deleted) line.remove_suffix(deleted.size());
    region.path = line.substr(std::min(line.find_first_not_of(' '), line.size()));
  }
  return regions;
}

// A file's mappings follow each other, and the first starts with its header.
std::vector<FileInMemory> files_in(const std::vector<Region>& regions) {
  std::vector<FileInMemory> files;
  FileInMemory current;
  for (const Region& region : regions) {
    if (region.inode != current.inode || region.path != current.path)
      current = {region.range.begin, region.inode, region.path};
    const bool is_new = files.empty() || files.back().base != current.base;
    if (region.inode != 0 && contains(region.permissions, "x") && is_new) files.push_back(current);
  }
  return files;
}

std::size_t read_memory(int process, std::uint64_t address, std::span<std::byte> bytes) {
  const iovec here{bytes.data(), bytes.size()};
  const iovec there{reinterpret_cast<void*>(address), bytes.size()};
  static const bool may_call = ::prctl(PR_GET_SECCOMP) == 0 || may_call_process_vm_readv();  // A filter may kill.
  ssize_t size = may_call ? ::process_vm_readv(process, &here, 1, &there, 1, 0) : -1;
  if (!may_call ||
      (size < 0 && errno != EFAULT && errno != ESRCH)) {  // Containers deny that call, and may allow the file.
    const os::OwnedHandle file = os::own(::open(concat("/proc/", process, "/mem").c_str(), O_RDONLY | O_CLOEXEC));
    size = ::pread(os::descriptor_of(file), bytes.data(), bytes.size(), static_cast<off_t>(address));
  }
  return static_cast<std::size_t>(std::max<ssize_t>(size, 0));
}

std::string read_memory(int process, std::uint64_t address, std::size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(read_memory(process, address, std::as_writable_bytes(std::span(bytes))));
  return bytes;
}

std::vector<std::uint64_t> read_words(int process, std::uint64_t address, std::size_t count) {
  std::vector<std::uint64_t> words(count);
  words.resize(read_memory(process, address, std::as_writable_bytes(std::span(words))) / 8);
  return words;
}

}  // namespace swapgate::harness
