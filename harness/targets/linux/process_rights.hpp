// What this process may do to its children. Containers and Yama take these rights away, so each is really tried.
#pragma once

#include <string_view>

namespace swapgate::harness {

bool may_ptrace_children();
bool may_call_process_vm_readv();
// With that call, or through /proc.
bool may_read_memory_of_children();

inline constexpr std::string_view cure_for_denied_ptrace =
    "run outside strace and gdb; start a container with `--cap-add SYS_PTRACE`; and if kernel.yama.ptrace_scope is "
    "above 1, set it to 1";

}  // namespace swapgate::harness
