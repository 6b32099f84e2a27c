#include "support/os/crash.hpp"

#include <execinfo.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "support/os/posix/descriptor.hpp"

namespace swapgate::os {
namespace {

std::atomic<CrashRecord*> current_record;

void copy_maps(CrashRecord& record) {
  const OwnedHandle maps = own(::open("/proc/self/maps", O_RDONLY | O_CLOEXEC));
  std::size_t size = 0;
  for (ssize_t count = 1; count > 0; size += static_cast<std::size_t>(std::max<ssize_t>(count, 0))) {
    count = ::read(descriptor_of(maps), record.maps.data() + size, record.maps.size() - size);
  }
  record.maps_size = static_cast<std::uint32_t>(size);
}

// Takes no lock and allocates nothing: the crashed thread may hold malloc's.
void write_record(std::uint64_t instruction, std::uint64_t fault_address) {
  CrashRecord* record = current_record;
  if (record == nullptr) return;
  std::int32_t first = 0;
  if (!record->thread.compare_exchange_strong(first, ::gettid())) return;
  record->fault_address = fault_address;
  // First what cannot fail, since unwinding a damaged stack may crash again.
  if (instruction != 0) record->stack[record->depth++] = instruction;
  copy_maps(*record);
  std::array<void*, 48> frames;
  const auto end = frames.begin() + ::backtrace(frames.data(), frames.size());
  auto frame = std::find(frames.begin(), end, reinterpret_cast<void*>(instruction));
  frame = frame == end ? frames.begin() : frame + 1;
  for (; frame != end && record->depth < record->stack.size(); ++frame) {
    record->stack[record->depth++] = reinterpret_cast<std::uint64_t>(*frame) - 1;
  }
}

void on_fatal_signal(int signal, siginfo_t* details, void* context) {
  const auto instruction = static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP];
  const bool has_address = details->si_code > 0 && (signal == SIGSEGV || signal == SIGBUS);
  write_record(static_cast<std::uint64_t>(instruction),
               has_address ? reinterpret_cast<std::uint64_t>(details->si_addr) : 0);
  ::signal(signal, SIG_DFL);
  ::raise(signal);
}

// Skips the remaining exit handlers, which would destroy what other threads still use.
void on_exit_call(int status, void*) {
  if (current_record == nullptr) return;
  write_record(0, 0);
  ::syscall(SYS_exit_group, status);  // In the middle of a dlopen, TSan's _exit would change the status.
}

}  // namespace

void record_crashes_in(CrashRecord* record) {
  current_record = record;
  if (record == nullptr) return;
  void* frame = nullptr;
  ::backtrace(&frame, 1);  // The first call loads the unwinder.
  struct sigaction action{};
  action.sa_sigaction = on_fatal_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) ::sigaction(signal, &action, nullptr);
  ::on_exit(on_exit_call, nullptr);
}

SignalStack::SignalStack() noexcept {
  stack_t stack{};
  ::sigaltstack(nullptr, &stack);
  if ((static_cast<unsigned>(stack.ss_flags) & SS_DISABLE) == 0) return;  // A sanitizer or the engine has set one.
  stack = {memory_.data(), 0, memory_.size()};
  in_use_ = ::sigaltstack(&stack, nullptr) == 0;
}

SignalStack::~SignalStack() {
  const stack_t none{nullptr, SS_DISABLE, 0};
  if (in_use_) ::sigaltstack(&none, nullptr);
}

}  // namespace swapgate::os
