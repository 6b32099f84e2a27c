/* What the portable part of the specimen needs of a target. A target has four files, which start with its name. They
 * also define specimen_mark, specimen_unique_id, specimen_witness_load and the functions of health in specimen.h.
 * TARGET_layout.h comes first in a module, and defines SPECIMEN_EVEN_OUT. */
#ifndef SPECIMEN_PLATFORM_H
#define SPECIMEN_PLATFORM_H

#include "specimen.h"

/* A sanitizer would report a planted crash before the reloader gets to see it. */
#define SPECIMEN_UNSANITIZED __attribute__((noinline, no_sanitize("address", "undefined", "thread")))

#ifdef SPECIMEN_PATCHED
#pragma GCC visibility push(protected)
#endif

/* The portable part offers these. */

/* The stamp lies at specimen_image(). */
enum { SPECIMEN_STAMP_BYTES = 320, SPECIMEN_STAMP_WORD_BYTES = 32 };

void planted_segfault(void);
/* Says that an event was lost, so that the scenario gets no verdict. */
void specimen_give_up(void);

/* TARGET_faults.c */

typedef void specimen_fatal_fault(void);
/* Null for a kind that it leaves to faults.c. */
specimen_fatal_fault* specimen_os_fault_named(const char* kind);
/* In the first frame of an image that has traits. */
void specimen_os_exercise_traits(void);

/* TARGET_witness.c. No file stays open between calls. */

/* The ids that Linux knows. */
int specimen_os_process(void);
int specimen_os_thread(void);
/* One of the harness's environment variables. */
specimen_path specimen_os_setting(const char* name, const char* fallback);
/* To the subject's output. */
void specimen_os_complain(const char* words);
/* Removes the file, and says whether it was there. */
int specimen_os_unmark(specimen_path file);
/* In one piece, whoever else appends. Returns the file's size after that, or -1. */
long specimen_os_append(specimen_path file, const char* bytes, size_t size);
void specimen_os_store(specimen_path file, uint64_t number);
/* Returns whether the file is there. */
int specimen_os_fetch(specimen_path file, uint64_t* number);
/* Until nobody holds flock's exclusive lock on it. */
void specimen_os_wait_for_lock(specimen_path file);
/* After each event. */
void specimen_os_stop_for_debugger(const char* event);

/* A WebAssembly module has no loader to start it, and may find another module's data in its memory. */
#ifdef SPECIMEN_WASM
void specimen_on_load(void);
/* Before any use of a literal. */
void specimen_check_statics(void);
/* Two instances may have their statics at one address. */
uint32_t specimen_image_number(void);
/* Commits that fault, if it is the one. */
int specimen_grows_memory(const char* fault);
void specimen_use_heap(const specimen_world* world);
/* Each returns `kept` if its content is still there, and a new target if `kept` is null. */
const void* specimen_literal_for(const void* kept);
const void* specimen_block_for(const void* kept);
#else
#define specimen_check_statics() ((void)0)
#define specimen_image_number() specimen_image()
#define specimen_grows_memory(fault) 0
#define specimen_use_heap(world) ((void)0)
#endif

#ifdef SPECIMEN_PATCHED
#pragma GCC visibility pop
#endif

#endif
