/* What a WebAssembly instance has outside its memory: imports and globals. A reloader may put anything into the memory
 * at any time, so the specimen knows itself by these alone. */
#ifndef SPECIMEN_WASM_INSTANCE_H
#define SPECIMEN_WASM_INSTANCE_H

#include <stddef.h>
#include <stdint.h>

enum { SPECIMEN_PAGE_BYTES = 65536 };

/* Elsewhere these files are only compiled, for the warnings and the linter. */
#ifdef __wasm__
#define SPECIMEN_IMPORT(name) __attribute__((import_module("swapgate"), import_name(name)))
#define SPECIMEN_EXPORT(name) __attribute__((export_name(name)))
#define SPECIMEN_GLOBAL(name) static __attribute__((address_space(1))) uint32_t name
static inline uint64_t specimen_memory_bytes(void) { return __builtin_wasm_memory_size(0) * 65536ULL; }
static inline int specimen_add_page(void) { return __builtin_wasm_memory_grow(0, 1) != SIZE_MAX; }
#else
#define SPECIMEN_IMPORT(name)
#define SPECIMEN_EXPORT(name)
#define SPECIMEN_GLOBAL(name) static uint32_t name
uint64_t specimen_memory_bytes(void);
int specimen_add_page(void);
#endif

/* adapter/specimen_imports.mjs supplies these. They take no addresses, so they need no access to the memory, and work
 * in a start function too. A call that needs texts takes those that were put before it, each ended by a zero. */

SPECIMEN_IMPORT("put") void swapgate_put(int byte);
/* Of a file's name and a text. Returns whether that was written. */
SPECIMEN_IMPORT("append") int swapgate_append(void);
/* Of a file's name. */
SPECIMEN_IMPORT("mark") int swapgate_mark(void);
SPECIMEN_IMPORT("unmark") int swapgate_unmark(void);
SPECIMEN_IMPORT("wait_for_lock") void swapgate_wait_for_lock(void);
/* Of a name, under which each thread keeps a number. One that was never stored is -1. */
SPECIMEN_IMPORT("store") void swapgate_store(int64_t number);
SPECIMEN_IMPORT("fetch") int64_t swapgate_fetch(void);
/* Of a text. */
SPECIMEN_IMPORT("complain") void swapgate_complain(void);

SPECIMEN_IMPORT("play") int swapgate_play(void);
SPECIMEN_IMPORT("process") int swapgate_process(void);
SPECIMEN_IMPORT("thread") int swapgate_thread(void);
SPECIMEN_IMPORT("clock") uint64_t swapgate_clock(void);
SPECIMEN_IMPORT("nap") void swapgate_nap(void);

/* These two witness an event for a module that cannot trust its literals. The first returns the instance's number. */
SPECIMEN_IMPORT("loaded") uint32_t swapgate_loaded(uint32_t generation);
SPECIMEN_IMPORT("statics_overwritten") void swapgate_statics_overwritten(uint32_t generation, uint32_t image);

#endif
