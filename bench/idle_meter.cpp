#include "idle_meter.hpp"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <cstdlib>
#include <new>

#include "idle_cost.hpp"

namespace {

thread_local IdleCost* counted = nullptr;

// From here on each system call of this thread is counted, and not made.
void trap_system_calls() {
  std::signal(SIGSYS, [](int) { ++counted->system_calls; });
  std::array<sock_filter, 5> rules{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigreturn, 2, 0),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 1, 0),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog filter{rules.size(), rules.data()};
  if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
    ::_exit(3);
}

}  // namespace

void count_idle_cost(const char* path, const std::function<void()>& frame) {
  const int file = ::open(path, O_RDWR);
  auto* cost = static_cast<IdleCost*>(::mmap(nullptr, sizeof(IdleCost), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
  const auto run = [&] {
    for (std::uint64_t left = IdleCost::frames; left > 0; --left) frame();
  };
  const auto begin = std::chrono::steady_clock::now();
  run();
  cost->nanoseconds = std::chrono::nanoseconds(std::chrono::steady_clock::now() - begin).count();
  counted = cost;
  trap_system_calls();
  run();
  ::getppid();
  [[maybe_unused]] const void* volatile block = ::operator new(1);
  cost->is_complete = true;
  ::_exit(0);
}

void* operator new(std::size_t size) {
  if (counted != nullptr) ++counted->allocations;
  if (void* block = std::malloc(size)) return block;
  throw std::bad_alloc();
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t) noexcept { std::free(block); }
