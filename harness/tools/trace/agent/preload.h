/* What the files of the preloaded agent share. */
#ifndef SWAPGATE_TRACE_PRELOAD_H
#define SWAPGATE_TRACE_PRELOAD_H

#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

#include "hooks.h"
#include "protocol.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): glibc's, which no header declares. */
int __cxa_thread_atexit_impl(void (*destructor)(void*), void* object, void* owner);
int __cxa_atexit(void (*handler)(void*), void* argument, void* owner);
void __cxa_finalize(void* owner);
int __register_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void), void* owner);
/* NOLINTEND(bugprone-reserved-identifier) */

/* clang-format off */
#define WRAPPED(X) \
  X(free) X(malloc) X(calloc) X(realloc) X(aligned_alloc) X(memalign) X(posix_memalign) X(malloc_usable_size) \
  X(strdup) X(dlclose) X(exit) X(__cxa_thread_atexit_impl) X(mmap) X(munmap) X(mremap) X(sigaltstack) X(openlog) \
  X(closelog) X(timer_create) X(timer_delete) X(pthread_key_create) X(pthread_key_delete) \
  X(__cxa_atexit) X(__cxa_finalize) X(on_exit) X(fopencookie) X(fclose) X(__register_atfork) \
  X(execve) X(execvpe) X(fexecve) X(posix_spawn) X(posix_spawnp) X(system) X(popen)
/* clang-format on */

/* The definitions that the process would have without the agent. They are found all at once, before anything can have
 * been allocated, since dlsym frees the message that dlerror has yet to give. */
#define MEMBER(function) __typeof__(&function) function;
extern struct originals {
  WRAPPED(MEMBER) /* NOLINT(bugprone-reserved-identifier) */
  int are_found, is_glibc_heap;
} originals;
void find_originals(void);

static inline const struct originals* next(void) {
  if (__builtin_expect(!originals.are_found, 0)) find_originals();
  return &originals;
}

/* What the loader frees is full of an image's addresses. */
extern __thread __attribute__((tls_model("initial-exec"))) int is_in_dlclose;
extern __thread __attribute__((tls_model("initial-exec"))) void* closing_handle;
/* Keeps a freed handle from being used for the next image. Returns an older one to free in its place, or null. */
void* retire_handle(void* handle);
/* True, after telling the monitor, if that handle's image has gone. */
int refuse_if_retired(const char* call, const void* handle);
void note_staying(void* handle);
/* With the flags of each dlopen. */
void note_scope(int flags);

/* Whether the program has called dlopen. */
extern int has_opened;

extern trace_ledger ledger;
void start_ledger(void);
/* Before each dlclose. Only the first call counts. */
void note_thread_variables(void);
/* Unless the ledger has that already. */
void write_down(enum trace_entry_kind kind, uint64_t key, const void* address);
/* Removes one entry. Returns its site, or 0 if there was none. */
uint64_t strike(enum trace_entry_kind kind, uint64_t key);
/* Asks the kernel, since a module that is opened with RTLD_DEEPBIND gets past the agent's sigaltstack. */
void note_signal_stack(void);

void note_crash(int number, const ucontext_t* context, int is_fatal);
void remember_environment(void);

#endif
