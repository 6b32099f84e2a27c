/* What only code inside the host's process can see of it. */
#include <dlfcn.h>
#include <limits.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "platform.h"

__attribute__((weak)) size_t __sanitizer_get_current_allocated_bytes(void); /* NOLINT(bugprone-reserved-identifier) */

size_t specimen_heap_bytes(void) {
  if (__sanitizer_get_current_allocated_bytes != NULL) return __sanitizer_get_current_allocated_bytes();
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

/* glibc refuses to set a key that is not in use. */
int specimen_thread_keys(void) {
  int count = 0;
  for (pthread_key_t key = 0; key < PTHREAD_KEYS_MAX; ++key) {
    count += pthread_setspecific(key, pthread_getspecific(key)) == 0;
  }
  return count;
}

/* Returns null if the lock stays taken. Another thread may be logging, so it tries for a while. */
static void* try_stdout_lock(void* success) {
  for (int tries = 0; tries < 500; ++tries) {
    if (ftrylockfile(stdout) == 0) {
      funlockfile(stdout);
      return success;
    }
    usleep(1000);
  }
  return NULL;
}

void specimen_try_stdio(void) {
  if (unlink(specimen_process_file("stdio-crash").text) != 0) return;
  /* Looked up by name, since a loader may treat a module that imports it with more suspicion. */
  typedef int starter(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*);
  starter* const start = (starter*)(uintptr_t)dlsym(RTLD_DEFAULT, "pthread_create");
  pthread_t logger;
  void* result = NULL;
  if (start == NULL || start(&logger, NULL, try_stdout_lock, &logger) != 0 || pthread_join(logger, &result) != 0) {
    specimen_witness(0, "fault-missed", "%s", "");
  } else if (result == NULL) {
    specimen_witness(0, "stdio-stuck", "%s", "");
  }
}
