/* How an agent tells the monitor of an event, and waits for it. Each event has a connection of its own, so the process
 * keeps no descriptor. It calls no library: the loader, a signal handler and fork all use it. */
#ifndef SWAPGATE_TRACE_EVENTS_H
#define SWAPGATE_TRACE_EVENTS_H

#include "bare_calls.h"
#include "protocol.h"

#pragma GCC visibility push(hidden)
void find_monitor(char** environment);
/* With no monitor the reply is zeros. */
trace_reply send_event(trace_event* event);
/* With the registers that a stack can be unwound from. */
trace_reply tell(enum trace_kind kind, uint64_t first, uint64_t second, uint64_t third);
/* Makes the range fault. It fails if something is mapped there, as an image is at exit. */
int guard(trace_reply range);
void tell_unloaded(trace_reply range, int is_guarded);

#pragma GCC visibility pop

#endif
