/* Preloaded. It sees what the loader does not tell: a dlopen or dlclose that changes nothing, what pins an image,
 * forks, and calls of exit. */
#include <link.h>

#include "events.h"
#include "preload.h"

__thread int is_in_dlclose;
__thread void* closing_handle;
static __thread __attribute__((tls_model("initial-exec"))) uint64_t state_at_fork;
int has_opened;

void note_dlopen(const char* path, int flags) {
  has_opened = 1;
  note_scope(flags);
  tell(TRACE_OPENING, (uint64_t)path, (uint64_t)flags, 0);
}

/* True if the image stays, though it has been closed for the last time. */
static int tell_closed(uint64_t base) {
  watch_faults(); /* A module that is opened with RTLD_DEEPBIND gets past the agent's sigaction. */
  watch_crashes(note_crash);
  note_signal_stack();
  uint64_t handlers[TRACE_SIGNALS] = {0};
  for (int number = 1; number < TRACE_SIGNALS; ++number) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0) handlers[number] = (uint64_t)action.sa_handler;
  }
  for (;;) {
    const trace_reply reply = tell(TRACE_CLOSED, base, (uint64_t)handlers, 0);
    if (reply.second == 0) return reply.first != 0;
    /* The loader tells its auditor nothing more once a namespace of dlmopen is empty. */
    tell_unloaded(reply, guard(reply));
  }
}

EXPORTED int dlclose(void* handle) {
  if (refuse_if_retired("dlclose", handle)) return -1;
  const uint64_t base = ((struct link_map*)handle)->l_addr;
  note_thread_variables();
  tell(TRACE_CLOSE_BEGINS, (uint64_t)handle, 0, 0);
  void* const outer_handle = closing_handle;
  closing_handle = handle;
  ++is_in_dlclose;
  const int result = next()->dlclose(handle);
  --is_in_dlclose;
  closing_handle = outer_handle;
  const int error = errno;
  if (tell_closed(result == 0 ? base : 0)) note_staying(handle);
  errno = error;
  return result;
}

static int tell_if_owner(struct dl_phdr_info* image, size_t size, void* object) {
  (void)size;
  const uint64_t offset = (uint64_t)object - (uint64_t)image->dlpi_tls_data;
  for (unsigned index = 0; image->dlpi_tls_data != NULL && index < image->dlpi_phnum; ++index) {
    if (image->dlpi_phdr[index].p_type != PT_TLS || offset >= image->dlpi_phdr[index].p_memsz) continue;
    tell(TRACE_THREAD_DESTRUCTOR, image->dlpi_addr, offset, 0);
    return 1;
  }
  return 0;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
EXPORTED int __cxa_thread_atexit_impl(void (*destructor)(void*), void* object, void* owner) {
  if (has_opened) dl_iterate_phdr(tell_if_owner, object);
  return next()->__cxa_thread_atexit_impl(destructor, object, owner);
}

EXPORTED void exit(int status) {
  if (has_opened) tell(TRACE_CRASH, 0, 1, 0);
  next()->exit(status);
  __builtin_unreachable();
}

static void before_fork(void) { state_at_fork = tell(TRACE_FORKING, 0, 0, 0).first; }
static void tell_of_fork(void) { tell(TRACE_FORKED, state_at_fork, 0, 0); }

__attribute__((constructor)) static void begin(void) {
  find_monitor(environ);
  remember_environment();
  start_ledger();
  tell(TRACE_READY, (uint64_t)&ledger, 0, 0);
  watch_faults();
  watch_crashes(note_crash);
  next()->__register_atfork(before_fork, NULL, tell_of_fork, NULL);
}
