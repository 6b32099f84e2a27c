/* What the agents in a traced process and the monitor say to each other. */
#ifndef SWAPGATE_TRACE_PROTOCOL_H
#define SWAPGATE_TRACE_PROTOCOL_H

#include <stdint.h>

#define TRACE_SOCKET_VARIABLE "SWAPGATE_TRACE_SOCKET"
/* An empty folder, which an agent removes if it cannot reach the monitor. That needs no descriptor and no space. */
#define TRACE_RECEIPT_VARIABLE "SWAPGATE_TRACE_RECEIPT"

enum { TRACE_GUARDS = 128, TRACE_SIGNALS = 65, TRACE_KEYS = 1024, TRACE_REGISTERS = 17 };
enum { TRACE_ENTRIES = 6144, TRACE_MAPPINGS = 4096, TRACE_TLS_BLOCKS = 64 };

#ifdef __cplusplus
#define TRACE_ANY_WORD : uint64_t /* So that the monitor may cast any word that it is sent. */
#else
#define TRACE_ANY_WORD
#endif

/* Each comment gives the event's arguments, and then the reply if there is one. */
enum trace_kind TRACE_ANY_WORD {
  TRACE_STARTED,
  TRACE_READY,        /* Where the ledger is. */
  TRACE_FORKING,      /* The reply names the parent's state. */
  TRACE_FORKED,       /* That name. */
  TRACE_OPENING,      /* dlopen's path and flags. */
  TRACE_LOADED,       /* The image's base, name and handle. */
  TRACE_LOOKING_UP,   /* dlsym's handle, which is a closed one, or 0 for the global scope; the symbol's name. */
  TRACE_CLOSE_BEGINS, /* dlclose's handle. */
  TRACE_CLOSING,      /* The base of an image that is about to go, or of any at exit. The reply is its range. */
  TRACE_UNLOADED,     /* Where its range begins; whether that is guarded. The reply is a guard to remove, or 0. */
  /* The base; where TRACE_SIGNALS handlers are. The reply's first word is 1 if the image stays. If the reply is a
   * range, this thread has closed that and not told of it: the agent must do so, and then send this event again. */
  TRACE_CLOSED,
  TRACE_FAULT,             /* The address; x86's error code. The reply is not 0 if the process is to end. */
  TRACE_CRASH,             /* The signal, or 0 for a call of exit; whether it ends the process. */
  TRACE_REFUSED,           /* The name of a call that gave EFAULT; where its trace_refusal is. */
  TRACE_STALE_HANDLE,      /* The name of a call; the handle of an unloaded image that it was given. */
  TRACE_THREAD_DESTRUCTOR, /* The base of an image; the offset of its thread-local variable that now has one. */
  TRACE_KEY_DELETED,       /* Within dlclose: the callers of pthread_key_create and of pthread_key_delete. */
  TRACE_UNWATCHED_CHILD,   /* The shell command. */
};

typedef struct trace_event {
  uint64_t kind, thread, arguments[3];
  uint64_t registers[TRACE_REGISTERS]; /* In DWARF's order. */
} trace_event;

typedef struct trace_reply {
  uint64_t first, second;
} trace_reply;

typedef struct trace_refusal {
  uint64_t count;
  uint64_t depth; /* How many further pointers the kernel follows from an argument. */
  uint64_t arguments[7];
} trace_refusal;

/* The last words of each heap block's usable size, cleared when it is freed. */
typedef struct trace_trailer {
  uint64_t masked_site, masked_start;
} trace_trailer;
#define TRACE_MASK UINT64_C(0xd3a7000000000000)

enum trace_entry_kind {
  TRACE_ENTRY_FREE,
  TRACE_ENTRY_CLAIMED, /* It is being filled in. */
  TRACE_ENTRY_MAPPING,
  TRACE_ENTRY_SIGNAL_STACK, /* The key is the thread. */
  TRACE_ENTRY_LOG_NAME,
  TRACE_ENTRY_TIMER,        /* The key is the timer, and the address the function that it calls. */
  TRACE_ENTRY_KEY,          /* The key is a pthread key. */
  TRACE_ENTRY_STREAM,       /* The key is a FILE from fopencookie, and the address one of its functions. */
  TRACE_ENTRY_EXIT_HANDLER, /* The key of these two is the library whose unload removes them, or 0. */
  TRACE_ENTRY_FORK_HANDLER,
};

/* Something that the program has asked of the C library, and where it did. */
typedef struct trace_entry {
  uint64_t kind, key, masked_address, size, masked_site;
} trace_entry;

/* The thread-local variables of an image. If the process started with it, they lie alike in each thread. Otherwise each
 * thread's table has their address, under the image's number. */
typedef struct trace_tls_block {
  uint64_t image, below_thread_pointer, number, size;
} trace_tls_block;

/* What the agent writes down with no event, for the monitor to read when it needs to. */
typedef struct trace_ledger {
  uint64_t thread_keys;        /* Where glibc has its TRACE_KEYS keys. */
  uint64_t robust_list_offset; /* From a thread's pointer to its robust list, which the kernel can be asked for. */
  uint64_t has_overflowed;     /* Something else than a mapping found no room. */
  uint64_t entry_count;
  trace_tls_block tls_blocks[TRACE_TLS_BLOCKS];
  trace_entry entries[TRACE_ENTRIES];
} trace_ledger;

#endif
