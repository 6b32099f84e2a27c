/* The specimen: a small deterministic game that witnesses all that happens to it, and misbehaves on request.
 * A dialect presents it under one reloader's module ABI. It has no writable statics, since a loader may copy those. */
#ifndef SPECIMEN_H
#define SPECIMEN_H

#include <stddef.h>
#include <stdint.h>

#include "generation.h"

typedef int8_t specimen_i8;
typedef int16_t specimen_i16;
typedef int32_t specimen_i32;
typedef int64_t specimen_i64;
typedef float specimen_f32;
typedef double specimen_f64;
typedef int32_t specimen_mood;

enum { SPECIMEN_ACTORS = 3 };
/* Enough for the world of any generation of one scenario, for a dialect that keeps one block across reloads. */
enum { SPECIMEN_WORLD_BYTES = SPECIMEN_BULK_BYTES <= 3584 ? 4096 : SPECIMEN_BULK_BYTES + 512 };

#define SPECIMEN_DECLARE_FIELD(id, name, kind, has_default, fallback) specimen_##kind field_##name;

typedef struct specimen_actor {
  int32_t target; /* An actor's id, from 1. The actors form a cycle. */
  SPECIMEN_FIELDS(SPECIMEN_DECLARE_FIELD)
} specimen_actor;

/* It can be copied. Only the scenarios that are about a pointer or a large state give it one. */
typedef struct specimen_world {
  uint64_t instance; /* Set by specimen_attach; not part of the state. */
  uint64_t frame;
  uint64_t random;
  specimen_actor actors[SPECIMEN_ACTORS];
  int32_t has_item;
  int32_t item_charge;
#if SPECIMEN_HAS_POINTER
  const void* kept; /* Into the image that first ran a frame on it. A null one is set again. */
#endif
#if SPECIMEN_BULK_BYTES > 0
  uint64_t bulk[SPECIMEN_BULK_BYTES / 8];
#endif
} specimen_world;

/* A patch is loaded beside a program that has the same functions. Its constructor must reach its own. */
#ifdef SPECIMEN_PATCHED
#pragma GCC visibility push(protected)
#endif

/* game.c */

void specimen_reset(specimen_world* world);
/* An instance of this generation begins on a world, and ends. */
void specimen_attach(specimen_world* world);
void specimen_detach(specimen_world* world);
/* Call first in each frame; returns as specimen_reach does. */
const char* specimen_begin_frame(const specimen_world* world);
/* `holdings` is more to witness, as `key=value` words; it may be empty. */
void specimen_run_frame(specimen_world* world, const char* holdings);

/* One value of the state, for a dialect that saves and restores fields. */
typedef struct specimen_field {
  int object; /* 0 for the world itself, or an actor's id. */
  const char* name;
  const char* kind; /* As in a scenario's schema, or "u64", "reference", "pointer" or "bytes". */
  void* address;
  size_t size;
} specimen_field;
void specimen_visit(specimen_world* world, void (*visit)(void* user, const specimen_field* field), void* user);

/* faults.c */

/* Marks a place in the module's life. Waits there if a gate says so, and fires a fault that is planted there.
 * Returns null, or the kind of a fault that only the dialect can commit, such as "error". */
const char* specimen_reach(const char* place);
int specimen_is(const char* fault, const char* kind);
/* Whether the fault is of this kind. If so the dialect must commit it now, and that is witnessed. */
int specimen_commits(const char* fault, const char* kind);
unsigned specimen_generation(void);

/* stamp.c */

/* An address in this image, which stands for it. */
const void* specimen_image(void);

/* bulk.c */

void specimen_fill_bulk(specimen_world* world);
/* How many of its first bytes are as they should be at the world's frame. */
size_t specimen_intact_bulk(const specimen_world* world);

/* kept_pointer.c */

/* Keeps a pointer if there is none, and writes what is to be witnessed of it. */
void specimen_use_pointer(specimen_world* world, char* words, size_t room);

/* TARGET_health.c */

size_t specimen_heap_bytes(void);
int specimen_thread_keys(void);
int specimen_handles(void); /* Only on Windows. */
/* After a crash that held stdout's lock, the next frame of that process tries the lock from another thread. */
void specimen_try_stdio(void);

/* witness.c and TARGET_witness.c */

/* To GCC for Windows, printf means Microsoft's old one. */
#if defined __MINGW32__ && !defined __clang__
#define SPECIMEN_PRINTF gnu_printf
#else
#define SPECIMEN_PRINTF printf
#endif

void specimen_witness(uint64_t instance, const char* event, const char* format, ...)
    __attribute__((format(SPECIMEN_PRINTF, 3, 4)));
/* Reports something that the reloader must never allow, under the rule that it breaks. */
void specimen_breach(uint64_t instance, const char* rule, const char* what);
/* The path of a file in the harness's folder. */
typedef struct specimen_path {
  char text[4096];
} specimen_path;
specimen_path specimen_file(const char* name, const char* suffix);
/* The same, of one that is this process's own. */
specimen_path specimen_process_file(const char* name);
/* Makes the file, and says whether it is new. */
int specimen_mark(specimen_path file);
uint64_t specimen_unique_id(void);
void specimen_wait_at(const char* gate);
/* A process is live once it has run a frame. */
void specimen_mark_live(uint64_t frame);
int specimen_is_live(void);
uint64_t specimen_current_frame(void);
void specimen_witness_load(void);

/* traits.c */

void specimen_prepare_traits(void);
void specimen_exercise_traits(void);
/* The generation's own rule: by how much a field grows in each frame. */
int specimen_growth(int field);

/* cpp_part.cpp and rust_part.rs, which only some generations link */

void specimen_throw(void);
void specimen_use_cpp(void);
const void* specimen_vtable(void);
int specimen_rust_growth(int field, int behaviour);

#ifdef SPECIMEN_PATCHED
#pragma GCC visibility pop
#endif

#endif
