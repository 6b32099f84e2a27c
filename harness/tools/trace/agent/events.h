/* How an agent tells the monitor of an event, and waits for it. Each event has a connection of its own, so the process
 * keeps no descriptor. It calls no library: the loader, a signal handler and fork all use it. */
#ifndef SWAPGATE_TRACE_EVENTS_H
#define SWAPGATE_TRACE_EVENTS_H

#include <errno.h>
#include <sys/syscall.h>

#include "protocol.h"

#pragma GCC visibility push(hidden)
long system_call(long number, long first, long second, long third, long fourth, long fifth);
/* What follows `prefix` in the text, or null if it starts otherwise. */
const char* after(const char* text, const char* prefix);
void find_monitor(char** environment);
/* With no monitor the reply is zeros. */
trace_reply send_event(trace_event* event);
/* With the registers that a stack can be unwound from. */
trace_reply tell(enum trace_kind kind, uint64_t first, uint64_t second, uint64_t third);
/* Makes the range fault. It fails if something is mapped there, as an image is at exit. */
int guard(trace_reply range);
void tell_unloaded(trace_reply range, int is_guarded);

/* Starts the program again if its libraries need more static TLS than the loader has left them. For the auditor. */
void make_room_for_tls(uint64_t base, char** arguments, char** environment);
#pragma GCC visibility pop

#endif
