#include "targets/linux/denials.hpp"

#include <algorithm>

#include "system/text.hpp"
#include "targets/linux/process_memory.hpp"
#include "targets/linux/process_rights.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {

bool is_memory_closed(int process) {
  const auto can_be_read = [&](const Region& each) {
    return each.is_writable() && !read_words(process, each.range.begin, 1).empty();
  };
  return std::ranges::none_of(regions_of(process), can_be_read) && contains(read_proc(process, "status"), "VmSize:");
}

std::string why_memory_is_closed(int process) {
  std::string start = concat("the memory of process ", process, " cannot be read");
  if (!may_read_memory_of_children()) {
    return concat(start, ", since this machine or container denies both process_vm_readv and /proc/PID/mem; ",
                  cure_for_denied_ptrace);
  }
  if (!is_memory_closed(process)) return start;
  return concat(start,
                ", since it has changed its user or called prctl(PR_SET_DUMPABLE, 0); run Swapgate as root, and in a "
                "container with `--cap-add SYS_PTRACE`");
}

std::string why_thread_runs_on(int thread) {
  const std::string start = concat("thread ", thread, " could not be stopped for a look at its stack, since ");
  if (const std::uint64_t debugger = number_after(read_proc(thread, "status"), "TracerPid:"); debugger != 0)
    return concat(start, "a debugger has it, process ", debugger, "; run the program without that");
  return concat(start, "ptrace is denied on this machine or in this container; ", cure_for_denied_ptrace);
}

}  // namespace swapgate::harness
