/* Decides when the planted fault fires, and commits the kinds that need no host. */
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "specimen.h"

/* A sanitizer would report a planted crash before the reloader gets to see it. */
#define UNSANITIZED __attribute__((noinline, no_sanitize("address", "undefined", "thread")))

static const volatile char stamp_text[256] = "SPECIMEN-STAMP:" SPECIMEN_STAMP;

static struct {
  unsigned generation;
  char fault[32], fault_place[32], fault_trigger[32];
  int once;
  uint64_t first_frame;
  char gate[32], gate_place[32], gate_trigger[32];
} stamp;

static _Atomic uint64_t current_frame;

static void read_stamp(void) {
  char text[sizeof stamp_text];
  for (size_t index = 0; index < sizeof text; ++index) text[index] = stamp_text[index];
  sscanf(strchr(text, ':') + 1, "%u %31s %31s %31s %d %" SCNu64 " %31s %31s %31s", &stamp.generation, stamp.fault,
         stamp.fault_place, stamp.fault_trigger, &stamp.once, &stamp.first_frame, stamp.gate, stamp.gate_place,
         stamp.gate_trigger);
}

unsigned specimen_generation(void) { return stamp.generation; }

int specimen_is(const char* fault, const char* kind) { return fault != NULL && strcmp(fault, kind) == 0; }

UNSANITIZED static void planted_segfault(void) {
  int* volatile nowhere = (int*)16;
  *nowhere = 1;
}

UNSANITIZED static int planted_stack_overflow(int depth) {
  volatile char ballast[4096];
  ballast[0] = (char)depth;
  return depth == INT_MAX ? 0 : planted_stack_overflow(depth + 1) + ballast[0];
}

static void planted_deadlock(void) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&mutex);
  pthread_mutex_lock(&mutex);
}

static ssize_t crash_on_write(void* cookie, const char* bytes, size_t size) {
  (void)cookie, (void)bytes;
  planted_segfault();
  return (ssize_t)size;
}

static FILE* crashing_stream(void) {
  FILE* stream = fopencookie(NULL, "w", (cookie_io_functions_t){.write = crash_on_write});
  setvbuf(stream, NULL, _IONBF, 0);
  return stream;
}

/* malloc_stats writes to stderr while it holds an arena's lock. A sanitizer's version writes nothing. */
static void crash_in_malloc(void) {
  stderr = crashing_stream();
  malloc_stats();
  planted_segfault();
}

static void crash_in_stdio(void) {
  flockfile(stdout);
  flockfile(stderr);
  fputs("planted", crashing_stream());
}

/* What a wild pointer might do on the way to a crash. */
UNSANITIZED static void scribble_on_checkpoints(void) {
  FILE* maps = fopen("/proc/self/maps", "re");
  char line[512];
  while (maps != NULL && fgets(line, sizeof line, maps) != NULL) {
    if (strstr(line, " rw-s ") != NULL && strstr(line, "checkpoint") != NULL) ((char*)strtoul(line, NULL, 16))[8] ^= 1;
  }
  planted_segfault();
}

static void commit_fault(const char* kind) {
  if (specimen_is(kind, "segfault")) planted_segfault();
  if (specimen_is(kind, "abort")) abort();
  if (specimen_is(kind, "illegal-instruction")) __builtin_trap();
  if (specimen_is(kind, "stack-overflow")) planted_stack_overflow(0);
  if (specimen_is(kind, "exit")) exit(0);
  if (specimen_is(kind, "deadlock")) planted_deadlock();
  if (specimen_is(kind, "malloc-lock")) crash_in_malloc();
  if (specimen_is(kind, "stdio-lock")) crash_in_stdio();
  if (specimen_is(kind, "scribble")) scribble_on_checkpoints();
  /* It naps so as not to take a core from the scenarios that run beside it. */
  while (specimen_is(kind, "endless-loop")) usleep(1000);
#ifdef SPECIMEN_CPP
  if (specimen_is(kind, "exception")) specimen_throw();
#endif
}

static int is_triggered(const char* trigger) {
  if (specimen_is(trigger, "live")) return specimen_is_live();
  return specimen_is(trigger, "trial") ? !specimen_is_live() : 1;
}

static int is_first_time(void) {
  char generation[16];
  snprintf(generation, sizeof generation, "%u", stamp.generation);
  const int marker = open(specimen_file("fired.", generation).text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  return marker >= 0 && close(marker) == 0;
}

const char* specimen_reach(const char* place) {
  if (specimen_is(stamp.gate_place, place) && is_triggered(stamp.gate_trigger)) specimen_wait_at(stamp.gate);
  if (!specimen_is(stamp.fault_place, place) || !is_triggered(stamp.fault_trigger)) return NULL;
  if (current_frame < stamp.first_frame || (stamp.once && !is_first_time())) return NULL;
  specimen_witness(0, "fault", "%s %s", stamp.fault, place);
  commit_fault(stamp.fault);
  return stamp.fault;
}

const char* specimen_begin_frame(const specimen_world* world) {
  specimen_mark_live();
  current_frame = world->frame + 1;
  return specimen_reach("frame");
}

__attribute__((constructor(101))) static void on_load(void) {
  read_stamp();
  specimen_witness_load();
  specimen_reach("constructor");
}

__attribute__((destructor(101))) static void on_unload(void) {
  specimen_reach("destructor");
  specimen_witness(0, "unloaded", "%s", "");
}
