// A host that, like an engine which waits for the display, serves requests once per frame. It runs 250 frames a second.
// With BENCH_IDLE_FILE it runs flat out instead, and leaves there what its frames cost.
#include "swapgate/host.hpp"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <thread>

#include "idle_cost.hpp"
#include "swapgate/module.h"

SWG_IDENTITY("bench", 0);

namespace {

using namespace swapgate;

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

[[noreturn]] void count_idle_cost(Host& host, const char* path) {
  const int file = ::open(path, O_RDWR);
  auto* cost = static_cast<IdleCost*>(::mmap(nullptr, sizeof(IdleCost), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
  const auto run = [&] {
    for (std::uint64_t frame = 0; frame < IdleCost::frames; ++frame) {
      host.boundary({});
      host.frame();
    }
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

}  // namespace

void* operator new(std::size_t size) {
  if (counted != nullptr) ++counted->allocations;
  if (void* block = std::malloc(size)) return block;
  throw std::bad_alloc();
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t) noexcept { std::free(block); }

int main() {
  auto host = Host::connect({});
  if (!host) return 2;
  const char* idle_file = std::getenv("BENCH_IDLE_FILE");
  for (Turn turn = Turn::idle; turn != Turn::stop; turn = host->boundary(std::chrono::hours(1))) {
    if (turn != Turn::run) continue;
    host->frame();
    if (idle_file != nullptr) count_idle_cost(*host, idle_file);
    std::this_thread::sleep_for(std::chrono::milliseconds(4));
  }
}
