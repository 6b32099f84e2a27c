/* Preloaded. It sees what the loader does not tell: a dlopen or dlclose that changes nothing, and forks. */
#include <link.h>

#include "events.h"
#include "preload.h"

__thread int is_in_dlclose;
static __thread __attribute__((tls_model("initial-exec"))) uint64_t state_at_fork;
static void* thread_keys; /* glibc exports its table for debuggers. */

void note_dlopen(const char* path, int flags) { tell(TRACE_OPENING, (uint64_t)path, (uint64_t)flags, 0); }

EXPORTED int dlclose(void* handle) {
  const uint64_t base = ((struct link_map*)handle)->l_addr;
  ++is_in_dlclose;
  const int result = next()->dlclose(handle);
  --is_in_dlclose;
  if (result != 0) return result;
  const int error = errno;
  /* The loader tells its auditor nothing more once a namespace of dlmopen is empty. */
  for (trace_reply range; (range = tell(TRACE_RETURNING, 0, 0, 0)).second != 0;) tell_unloaded(range, guard(range));
  watch_faults(); /* A module that is opened with RTLD_DEEPBIND gets past the agent's sigaction. */
  uint64_t handlers[TRACE_SIGNALS] = {0};
  for (int number = 1; number < TRACE_SIGNALS; ++number) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0) handlers[number] = (uint64_t)action.sa_handler;
  }
  tell(TRACE_CLOSED, base, (uint64_t)handlers, (uint64_t)thread_keys);
  errno = error;
  return 0;
}

static void before_fork(void) { state_at_fork = tell(TRACE_FORKING, 0, 0, 0).first; }
static void in_child(void) { tell(TRACE_FORKED, state_at_fork, 0, 0); }

__attribute__((constructor)) static void begin(void) {
  find_monitor(environ);
  thread_keys = dlsym(RTLD_NEXT, "__pthread_keys");
  watch_faults();
  pthread_atfork(before_fork, NULL, in_child);
}
