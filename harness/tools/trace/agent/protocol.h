/* What the agents in a traced process and the monitor say to each other. */
#ifndef SWAPGATE_TRACE_PROTOCOL_H
#define SWAPGATE_TRACE_PROTOCOL_H

#include <stdint.h>

#define TRACE_SOCKET_VARIABLE "SWAPGATE_TRACE_SOCKET"

enum { TRACE_GUARDS = 128, TRACE_SIGNALS = 65, TRACE_KEYS = 1024, TRACE_REGISTERS = 17 };

#ifdef __cplusplus
enum trace_kind : uint64_t { /* So that the monitor may cast any word that it is sent. */
#else
enum trace_kind {
#endif
  TRACE_STARTED,
  TRACE_FORKING,   /* The reply names the parent's state. */
  TRACE_FORKED,    /* That name. */
  TRACE_OPENING,   /* dlopen's path and flags. */
  TRACE_LOADED,    /* The image's base and name. */
  TRACE_CLOSING,   /* The base of an image that is about to go, or of any at exit. The reply is its range. */
  TRACE_RETURNING, /* From dlclose. The reply is a range that this thread closed and has not told of, or zeros. */
  TRACE_UNLOADED,  /* Where its range begins; whether that is guarded. The reply is an old guard to remove, or zeros. */
  TRACE_CLOSED,    /* The base; where TRACE_SIGNALS handlers are; where glibc has its TRACE_KEYS keys. */
  TRACE_FAULT,     /* The address; x86's error code. The reply is not 0 if the process is to end. */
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

#endif
