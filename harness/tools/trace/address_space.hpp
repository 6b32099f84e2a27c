// A traced process at one moment: what its addresses mean, and its threads' stacks.
#pragma once

#include "targets/linux/process_memory.hpp"
#include "tools/trace/traced_process.hpp"
#include "tools/trace/unwinder.hpp"

namespace swapgate::harness {

inline constexpr std::uint64_t page_bytes = 4096;

// What is worth keeping of files from one event to the next, over all processes.
struct FileCache {
  std::map<std::string, std::shared_ptr<const ImageFile>> files;  // That processes start with, by inode and path.
  Unwinder unwinder;
};

// Reads words of a process by the page, which takes no longer than one word.
class PageCache {
 public:
  explicit PageCache(int process) : process_(process) {}

  std::optional<std::uint64_t> word_at(std::uint64_t address);

 private:
  int process_;
  std::map<std::uint64_t, std::vector<std::uint64_t>> pages_;
};

// The images and regions that a process had when this was made.
class AddressSpace {
 public:
  // The kernel takes longer to list a process's regions than most checks take.
  enum class Listing : bool {
    now,
    if_needed,  // Of the images that the loader has not told of, it knows those of the last listing.
  };

  AddressSpace(const TracedProcess& process, FileCache& files, Listing listing = Listing::now);

  [[nodiscard]] int process() const { return process_; }
  [[nodiscard]] const std::vector<Mapped>& images() const { return images_; }
  [[nodiscard]] std::vector<int> threads() const;
  [[nodiscard]] const std::vector<Region>& regions() const;
  // Null if it is in none.
  [[nodiscard]] const Mapped* image_at(std::uint64_t address) const;
  [[nodiscard]] Spot spot(std::uint64_t address) const;
  // 0 if it cannot be read.
  [[nodiscard]] std::uint64_t word_at(std::uint64_t address) const { return memory_.word_at(address).value_or(0); }
  // Also through images that are gone.
  [[nodiscard]] Stack unwind(const Registers& registers) const { return files_.unwinder.unwind(*this, registers); }
  // Empty if the thread is plainly not inside the range. Nothing if it cannot be examined.
  [[nodiscard]] std::optional<Stack> stack_if_inside(int thread, os::AddressRange range) const;
  // The first argument of the system call in which the thread sleeps, or 0.
  [[nodiscard]] std::uint64_t address_awaited_by(int thread) const;

 private:
  [[nodiscard]] std::vector<Mapped> untold_images() const;
  // The call's number and arguments, the stack pointer and the instruction's address. Empty if it runs.
  [[nodiscard]] std::vector<std::uint64_t> sleep_of(int thread) const;
  [[nodiscard]] bool may_be_inside(int thread, os::AddressRange range) const;

  int process_;
  FileCache& files_;
  mutable std::optional<std::vector<Region>> regions_;
  mutable PageCache memory_;
  std::vector<Mapped> images_;
};

// Up to the first null byte, and no longer than a path. Empty if it cannot be read.
std::string read_text(int process, std::uint64_t address);
// Where a file's segments are, in whole pages, before its bias is added.
os::AddressRange extent_of(const LibraryFile& file);

}  // namespace swapgate::harness
