#include "tools/trace/address_space.hpp"

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <algorithm>
#include <climits>

#include "system/text.hpp"
#include "targets/linux/process_rights.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {
namespace {

// Only for a moment, since LeakSanitizer will not run in a process that is being traced.
class StoppedThread {
 public:
  explicit StoppedThread(int thread) : thread_(thread) {
    static const bool is_allowed = may_ptrace_children();  // A container's filter may kill the caller.
    if (!is_allowed) return;
    int status = 0;
    is_seized_ = ::ptrace(PTRACE_SEIZE, thread, 0, 0) == 0;
    is_stopped_ = is_seized_ && ::ptrace(PTRACE_INTERRUPT, thread, 0, 0) == 0 &&
                  ::waitpid(thread, &status, __WALL) == thread && WIFSTOPPED(status);
    if (is_stopped_ && status >> 16 == 0) owed_signal_ = WSTOPSIG(status);
    restart_interrupted_call();
  }
  StoppedThread(const StoppedThread&) = delete;
  StoppedThread& operator=(const StoppedThread&) = delete;
  ~StoppedThread() {
    if (is_seized_) ::ptrace(PTRACE_DETACH, thread_, 0, owed_signal_);
  }

  [[nodiscard]] std::optional<Registers> registers() const {
    user_regs_struct all{};
    if (!is_stopped_ || ::ptrace(PTRACE_GETREGS, thread_, 0, &all) != 0) return std::nullopt;
    return Registers{all.rax, all.rdx, all.rcx, all.rbx, all.rsi, all.rdi, all.rbp, all.rsp, all.r8,
                     all.r9,  all.r10, all.r11, all.r12, all.r13, all.r14, all.r15, all.rip};
  }

 private:
  // The stop makes epoll_wait and a few others fail with EINTR. With this code the kernel calls them again, unless a
  // signal's handler runs.
  void restart_interrupted_call() const {
    constexpr int restart_if_no_handler = 514;
    user_regs_struct all{};
    if (!is_stopped_ || ::ptrace(PTRACE_GETREGS, thread_, 0, &all) != 0) return;
    if (static_cast<long>(all.orig_rax) < 0 || all.orig_rax == SYS_close || static_cast<long>(all.rax) != -EINTR)
      return;
    all.rax = static_cast<std::uint64_t>(-restart_if_no_handler);
    ::ptrace(PTRACE_SETREGS, thread_, 0, &all);
  }

  int thread_;
  bool is_seized_ = false;
  bool is_stopped_ = false;
  long owed_signal_ = 0;
};

}  // namespace

std::string read_text(int process, std::uint64_t address) {
  std::string text = read_memory(process, address, page_bytes - (address % page_bytes));  // The next may not be there.
  if (text.find('\0') == std::string::npos) text += read_memory(process, address + text.size(), PATH_MAX);
  return text.substr(0, text.find('\0'));
}

os::AddressRange extent_of(const LibraryFile& file) {
  const os::AddressRange bytes = file.facts().extent;
  return {.begin = bytes.begin / page_bytes * page_bytes,
          .end = (bytes.end + page_bytes - 1) / page_bytes * page_bytes};
}

std::optional<std::uint64_t> PageCache::word_at(std::uint64_t address) {
  const std::uint64_t start = address % 8 == 0 ? address / page_bytes * page_bytes : address;
  const auto [page, is_new] = pages_.try_emplace(start);
  if (is_new) page->second = read_words(process_, start, address % 8 == 0 ? page_bytes / 8 : 1);
  const std::uint64_t index = (address - start) / 8;
  return index < page->second.size() ? std::optional(page->second[index]) : std::nullopt;
}

AddressSpace::AddressSpace(const TracedProcess& process, FileCache& files, Listing listing)
    : process_(process.id), files_(files), memory_(process.id) {
  images_.reserve(process.loaded.size() + process.unloaded.size() + process.untold_images.size());
  images_.assign(process.loaded.begin(), process.loaded.end());
  images_.insert(images_.end(), process.unloaded.begin(), process.unloaded.end());
  if (listing == Listing::now || process.untold_images.empty()) process.untold_images = untold_images();
  images_.insert(images_.end(), process.untold_images.begin(), process.untold_images.end());
}

std::vector<Mapped> AddressSpace::untold_images() const {
  std::vector<Mapped> images;
  for (const FileInMemory& mapped : files_in(regions())) {
    if (image_at(mapped.base) != nullptr || (!images.empty() && images.back().range.contains(mapped.base))) continue;
    auto& file = files_.files[concat(mapped.inode, mapped.path)];
    if (!file) file = std::make_shared<const ImageFile>(mapped.path, mapped.path);
    if (file->library() == nullptr) continue;
    const os::AddressRange extent = extent_of(*file->library());
    images.push_back({.file = file,
                      .bias = mapped.base - extent.begin,
                      .range = {mapped.base, mapped.base + extent.end - extent.begin},
                      .label = file->name()});
  }
  return images;
}

const std::vector<Region>& AddressSpace::regions() const {
  if (!regions_) regions_ = regions_of(process_);
  return *regions_;
}

const Mapped* AddressSpace::image_at(std::uint64_t address) const {
  const auto found = std::ranges::find_if(images_, [&](const Mapped& image) { return image.range.contains(address); });
  return found != images_.end() ? &*found : nullptr;
}

Spot AddressSpace::spot(std::uint64_t address) const {
  const Mapped* image = image_at(address);
  return {image != nullptr ? *image : Mapped{}, address};
}

std::vector<int> AddressSpace::threads() const {
  std::vector<int> ids;
  for (const std::string& name : list_proc(process_, "task")) ids.push_back(std::stoi(name));
  return ids;
}

std::vector<std::uint64_t> AddressSpace::sleep_of(int thread) const {
  const auto words = split(read_proc(process_, concat("task/", thread, "/syscall")), " \n");
  if (words.size() < 3) return {};
  std::vector<std::uint64_t> numbers;
  numbers.reserve(words.size());
  for (const std::string& word : words)
    numbers.push_back(parse_number<std::uint64_t>(replace_all(word, "0x", ""), 16).value_or(0));
  return numbers;
}

std::uint64_t AddressSpace::address_awaited_by(int thread) const {
  const std::vector<std::uint64_t> sleep = sleep_of(thread);
  return sleep.size() > 3 ? sleep[1] : 0;
}

// A thread that sleeps shows its stack pointer without being stopped, which would start its timeout anew.
bool AddressSpace::may_be_inside(int thread, os::AddressRange range) const {
  const std::vector<std::uint64_t> sleep = sleep_of(thread);
  if (sleep.empty()) return true;
  const std::uint64_t top = sleep[sleep.size() - 2] / 8 * 8;
  const auto stack = std::ranges::find_if(regions(), [&](const Region& region) { return region.range.contains(top); });
  if (stack == regions().end()) return false;  // It has ended.
  return range.contains(sleep.back()) || stack->range.end - top > (64U << 20U) ||
         std::ranges::any_of(read_words(process_, top, (stack->range.end - top) / 8),
                             [&](std::uint64_t word) { return range.contains(word); });
}

std::optional<Stack> AddressSpace::stack_if_inside(int thread, os::AddressRange range) const {
  if (!may_be_inside(thread, range)) return Stack();
  const StoppedThread stopped(thread);
  const auto registers = stopped.registers();
  if (!registers) {
    const std::string status = read_proc(process_, concat("task/", thread, "/status"));
    return contains(status, "VmSize") ? std::nullopt : std::optional(Stack());
  }
  Stack stack = unwind(*registers);
  return frame_in(stack, range) != nullptr ? stack : Stack();
}

}  // namespace swapgate::harness
