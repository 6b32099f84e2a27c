/* What the files of the preloaded agent share. */
#ifndef SWAPGATE_TRACE_PRELOAD_H
#define SWAPGATE_TRACE_PRELOAD_H

#include <dlfcn.h>

#define EXPORTED __attribute__((visibility("default")))

/* The definition that the process would have without the agent. */
#define NEXT(function)                                              \
  ({                                                                \
    static __typeof__(&function) next;                              \
    if (next == NULL) *(void**)&next = dlsym(RTLD_NEXT, #function); \
    next;                                                           \
  })

/* What the loader frees is full of an image's addresses. */
extern __thread __attribute__((tls_model("initial-exec"))) int is_in_dlclose;

#endif
