#include "events.h"

#include <linux/limits.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>

static struct sockaddr_un monitor_address = {AF_UNIX, ""};
static char receipt[PATH_MAX]; /* A copy, since servers write their title over their environment. */

void find_monitor(char** environment) {
  const char* folder = variable_in(environment, TRACE_RECEIPT_VARIABLE "=");
  for (unsigned size = 0; folder[size] != '\0' && size + 1 < sizeof receipt; ++size) receipt[size] = folder[size];
  const char* name = variable_in(environment, TRACE_SOCKET_VARIABLE "=");
  for (unsigned size = 0; name[size] != '\0' && size < 100; ++size) monitor_address.sun_path[1 + size] = name[size];
}

static int exchange(const trace_event* event, trace_reply* reply) {
  const long channel = system_call(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, 0, 0);
  if (channel < 0) return 0;
  const int is_answered =
      system_call(SYS_connect, channel, (long)&monitor_address, sizeof monitor_address, 0, 0) == 0 &&
      system_call(SYS_sendto, channel, (long)event, sizeof *event, MSG_NOSIGNAL, 0) > 0 &&
      system_call(SYS_read, channel, (long)reply, sizeof *reply, 0, 0) > 0;
  system_call(SYS_close, channel, 0, 0, 0, 0);
  return is_answered;
}

trace_reply send_event(trace_event* event) {
  trace_reply reply = {0, 0};
  event->thread = (uint64_t)system_call(SYS_gettid, 0, 0, 0, 0, 0);
  const int is_about_an_image =
      event->kind == TRACE_LOADED || event->kind == TRACE_CLOSING || event->kind == TRACE_FAULT;
  if (!exchange(event, &reply) && is_about_an_image) system_call(SYS_rmdir, (long)receipt, 0, 0, 0, 0);
  return reply;
}

__attribute__((noinline)) trace_reply tell(enum trace_kind kind, uint64_t first, uint64_t second, uint64_t third) {
  trace_event event = {kind, 0, {first, second, third}, {0}};
  __asm__ volatile(
      "mov %%rbx, 24(%0); mov %%rbp, 48(%0); mov %%rsp, 56(%0); mov %%r12, 96(%0); mov %%r13, 104(%0);"
      "mov %%r14, 112(%0); mov %%r15, 120(%0); lea (%%rip), %%rax; mov %%rax, 128(%0)"
      :
      : "D"(event.registers)
      : "rax", "memory");
  return send_event(&event);
}

int guard(trace_reply range) {
  const long flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
  return system_call(SYS_mmap, (long)range.first, (long)(range.second - range.first), PROT_NONE, flags, -1) ==
         (long)range.first;
}

void tell_unloaded(trace_reply range, int is_guarded) {
  const trace_reply oldest = tell(TRACE_UNLOADED, range.first, (uint64_t)is_guarded, 0);
  if (oldest.second != 0) system_call(SYS_munmap, (long)oldest.first, (long)(oldest.second - oldest.first), 0, 0, 0);
}
