#include "tools/trace/address_space.hpp"

#include <elfutils/libdwfl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <algorithm>
#include <climits>

#include "system/text.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {
namespace {

constexpr std::size_t frames_limit = 256;

// What libdw's callbacks need, and the frames that they have found.
struct Unwinding {
  int process;
  const Registers& registers;
  std::vector<std::uint64_t> addresses;
};

constexpr Dwfl_Callbacks no_search{
    nullptr,
    [](Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*, GElf_Word, char**) { return -1; },
    nullptr, nullptr};

constexpr Dwfl_Thread_Callbacks one_thread{
    .next_thread = [](Dwfl*, void*, void**) { return 0; },
    .get_thread =
        [](Dwfl*, pid_t, void* state, void** thread_state) {
          *thread_state = state;
          return true;
        },
    .memory_read =
        [](Dwfl*, Dwarf_Addr address, Dwarf_Word* word, void* state) {
          return read_memory(static_cast<Unwinding*>(state)->process, address,
                             std::as_writable_bytes(std::span(word, 1))) == sizeof *word;
        },
    .set_initial_registers =
        [](Dwfl_Thread* thread, void* state) {
          return ::dwfl_thread_state_registers(thread, 0, TRACE_REGISTERS,
                                               static_cast<Unwinding*>(state)->registers.data());
        }};

int note_frame(Dwfl_Frame* frame, void* state) {
  std::vector<std::uint64_t>& addresses = static_cast<Unwinding*>(state)->addresses;
  Dwarf_Addr address = 0;
  bool is_exact = false;
  if (!::dwfl_frame_pc(frame, &address, &is_exact)) return DWARF_CB_ABORT;
  addresses.push_back(is_exact ? address : address - 1);
  return addresses.size() < frames_limit ? DWARF_CB_OK : DWARF_CB_ABORT;
}

// Only for a moment, since LeakSanitizer will not run in a process that is being traced.
class StoppedThread {
 public:
  explicit StoppedThread(int thread) : thread_(thread) {
    int status = 0;
    is_stopped_ = ::ptrace(PTRACE_SEIZE, thread, 0, 0) == 0 && ::ptrace(PTRACE_INTERRUPT, thread, 0, 0) == 0 &&
                  ::waitpid(thread, &status, __WALL) == thread && WIFSTOPPED(status);
    if (is_stopped_ && status >> 16 == 0) owed_signal_ = WSTOPSIG(status);
    restart_interrupted_call();
  }
  StoppedThread(const StoppedThread&) = delete;
  StoppedThread& operator=(const StoppedThread&) = delete;
  ~StoppedThread() { ::ptrace(PTRACE_DETACH, thread_, 0, owed_signal_); }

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

AddressSpace::AddressSpace(const TracedProcess& process, FileCache& files)
    : process_(process.id), regions_(regions_of(process.id)) {
  images_.assign(process.loaded.begin(), process.loaded.end());
  images_.insert(images_.end(), process.unloaded.begin(), process.unloaded.end());
  for (const FileInMemory& mapped : files_in(regions_)) {
    if (spot(mapped.base).image.file) continue;
    auto& file = files[concat(mapped.inode, mapped.path)];
    if (!file) file = std::make_shared<const ImageFile>(mapped.path, mapped.path);
    if (file->library() == nullptr) continue;
    const os::AddressRange extent = extent_of(*file->library());
    images_.push_back({file,
                       mapped.base - extent.begin,
                       {mapped.base, mapped.base + extent.end - extent.begin},
                       file->path().filename()});
  }
}

Spot AddressSpace::spot(std::uint64_t address) const {
  const auto found = std::ranges::find_if(images_, [&](const Mapped& image) { return image.range.contains(address); });
  return {found != images_.end() ? *found : Mapped{}, address};
}

std::uint64_t AddressSpace::word_at(std::uint64_t address) const {
  const std::vector<std::uint64_t> words = read_words(process_, address, 1);
  return words.empty() ? 0 : words.front();
}

std::vector<int> AddressSpace::threads() const {
  std::vector<int> ids;
  for (const std::string& name : list_proc(process_, "task")) ids.push_back(std::stoi(name));
  return ids;
}

// Opening every image would be slow with many, so each pass adds the one at which the last has ended.
Stack AddressSpace::unwind(const Registers& registers) const {
  const std::unique_ptr<Dwfl, decltype(&::dwfl_end)> session(::dwfl_begin(&no_search), ::dwfl_end);
  Unwinding state{process_, registers, {registers.back()}};
  std::set<std::uint64_t> reported;
  for (bool is_attached = false;;) {
    const auto unknown = std::ranges::find_if(state.addresses, [&](std::uint64_t address) {
      return spot(address).image.file && !reported.contains(spot(address).image.range.begin);
    });
    if (unknown == state.addresses.end()) break;
    const Mapped image = spot(*unknown).image;
    reported.insert(image.range.begin);
    ::dwfl_report_begin_add(session.get());
    ::dwfl_report_elf(session.get(), image.label.c_str(), image.file->readable().c_str(), -1, image.bias, true);
    ::dwfl_report_end(session.get(), nullptr, nullptr);
    is_attached = is_attached || ::dwfl_attach_state(session.get(), nullptr, process_, &one_thread, &state);
    state.addresses.clear();
    ::dwfl_getthread_frames(session.get(), process_, note_frame, &state);
  }
  Stack stack;
  for (const std::uint64_t address : state.addresses) stack.push_back(spot(address));
  return stack;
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
  const auto stack = std::ranges::find_if(regions_, [&](const Region& region) { return region.range.contains(top); });
  if (stack == regions_.end()) return false;  // It has ended.
  return range.contains(sleep.back()) || stack->range.end - top > (64U << 20U) ||
         std::ranges::any_of(read_words(process_, top, (stack->range.end - top) / 8),
                             [&](std::uint64_t word) { return range.contains(word); });
}

std::optional<Stack> AddressSpace::stack_if_inside(int thread, os::AddressRange range) const {
  if (!may_be_inside(thread, range)) return Stack();
  const StoppedThread stopped(thread);
  const auto registers = stopped.registers();
  if (!registers) {
    const std::string status =
        os::read_file(concat("/proc/", process_, "/task/", thread, "/status"), SIZE_MAX).value_or("");
    return contains(status, "VmSize") ? std::nullopt : std::optional(Stack());
  }
  Stack stack = unwind(*registers);
  return frame_in(stack, range) != nullptr ? stack : Stack();
}

}  // namespace swapgate::harness
