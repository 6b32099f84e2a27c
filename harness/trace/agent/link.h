/* How the agent in a traced process tells the monitor of an event, and waits for it. Each event has a connection of its
 * own, so the process keeps no descriptor. It calls no library: the loader, a signal handler and fork all use it. */
#ifndef SWAPGATE_TRACE_LINK_H
#define SWAPGATE_TRACE_LINK_H

#include <stdint.h>

#define TRACE_SOCKET_VARIABLE "SWAPGATE_TRACE_SOCKET"

enum { TRACE_GUARDS = 128, TRACE_SIGNALS = 65, TRACE_KEYS = 1024, TRACE_REGISTERS = 17 };

enum trace_kind {
  TRACE_STARTED,
  TRACE_FORKING,  /* The reply names the parent's state. */
  TRACE_FORKED,   /* That name. */
  TRACE_OPENING,  /* dlopen's path and flags. */
  TRACE_LOADED,   /* The image's base and name. */
  TRACE_CLOSING,  /* The base of an image that is about to go, or of any at exit. The reply is its range. */
  TRACE_UNLOADED, /* Its base; whether its range is guarded. */
  TRACE_CLOSED,   /* After dlclose: the base; where TRACE_SIGNALS handlers are; where TRACE_KEYS destructors are. */
  TRACE_FAULT,    /* The address; x86's error code. The reply is not 0 if the process is to end. */
};

typedef struct trace_event {
  uint64_t kind, thread, arguments[3];
  uint64_t registers[TRACE_REGISTERS]; /* In DWARF's order. */
} trace_event;

typedef struct trace_reply {
  uint64_t first, second;
} trace_reply;

/* The last words of each heap block's usable size, cleared when it is freed. */
typedef struct trace_trailer {
  uint64_t masked_site, masked_start;
} trace_trailer;
#define TRACE_MASK UINT64_C(0xd3a7000000000000)

#ifndef __cplusplus
#include <errno.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

static struct sockaddr_un monitor_address = {AF_UNIX, ""};

static inline long system_call(long number, long first, long second, long third, long fourth, long fifth) {
  register long r10 __asm__("r10") = fourth;
  register long r8 __asm__("r8") = fifth;
  register long r9 __asm__("r9") = 0;
  long result;
  do {
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(number), "D"(first), "S"(second), "d"(third), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
  } while (result == -EINTR && number != SYS_close);
  return result;
}

static inline void find_monitor(char** environment) {
  static const char prefix[] = TRACE_SOCKET_VARIABLE "=";
  for (; environment != 0 && *environment != 0; ++environment) {
    const char* text = *environment;
    unsigned at = 0;
    while (prefix[at] != '\0' && text[at] == prefix[at]) ++at;
    for (unsigned size = 0; prefix[at] == '\0' && text[at + size] != '\0' && size < 100; ++size) {
      monitor_address.sun_path[1 + size] = text[at + size];
    }
  }
}

/* With no monitor the reply is zeros. */
static inline trace_reply send_event(trace_event* event) {
  trace_reply reply = {0, 0};
  event->thread = (uint64_t)system_call(SYS_gettid, 0, 0, 0, 0, 0);
  const long channel = system_call(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, 0, 0);
  if (channel < 0) return reply;
  if (system_call(SYS_connect, channel, (long)&monitor_address, sizeof monitor_address, 0, 0) == 0) {
    system_call(SYS_sendto, channel, (long)event, sizeof *event, MSG_NOSIGNAL, 0);
    system_call(SYS_read, channel, (long)&reply, sizeof reply, 0, 0);
  }
  system_call(SYS_close, channel, 0, 0, 0, 0);
  return reply;
}

/* With the registers that a stack can be unwound from. */
__attribute__((noinline, unused)) static trace_reply tell(enum trace_kind kind, uint64_t first, uint64_t second,
                                                          uint64_t third) {
  trace_event event = {kind, 0, {first, second, third}, {0}};
  __asm__ volatile(
      "mov %%rbx, 24(%0); mov %%rbp, 48(%0); mov %%rsp, 56(%0); mov %%r12, 96(%0); mov %%r13, 104(%0);"
      "mov %%r14, 112(%0); mov %%r15, 120(%0); lea (%%rip), %%rax; mov %%rax, 128(%0)"
      :
      : "D"(event.registers)
      : "rax", "memory");
  return send_event(&event);
}
#endif

#endif
