/* What the files of the preloaded agent share. */
#ifndef SWAPGATE_TRACE_PRELOAD_H
#define SWAPGATE_TRACE_PRELOAD_H

#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "hooks.h"

/* clang-format off */
#define WRAPPED(X) \
  X(free) X(malloc) X(calloc) X(realloc) X(aligned_alloc) X(posix_memalign) X(malloc_usable_size) \
  X(dlclose) X(write) X(open) X(open64) X(fopen) X(fopen64)
/* clang-format on */

/* The definitions that the process would have without the agent. They are found all at once, before anything can have
 * been allocated, since dlsym frees the message that dlerror has yet to give. */
#define MEMBER(function) __typeof__(&function) function;
extern struct originals {
  WRAPPED(MEMBER)
  int are_found, is_glibc_heap;
} originals;
void find_originals(void);

static inline const struct originals* next(void) {
  if (__builtin_expect(!originals.are_found, 0)) find_originals();
  return &originals;
}

/* What the loader frees is full of an image's addresses. */
extern __thread __attribute__((tls_model("initial-exec"))) int is_in_dlclose;

#endif
