/* Decides when the planted fault fires, and commits the kinds that need no host. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "platform.h"

typedef struct stamp {
  unsigned generation;
  const char *fault, *fault_place, *fault_trigger;
  int once;
  uint64_t first_frame;
  const char *gate, *gate_place, *gate_trigger;
} stamp;

static const char* stamp_word(size_t index) {
  const char* volatile words = specimen_image(); /* The compiler must not rely on what it saw there. */
  return words + (index * SPECIMEN_STAMP_WORD_BYTES);
}

static stamp read_stamp(void) {
  specimen_check_statics();
  return (stamp){.generation = (unsigned)atoi(stamp_word(1)),
                 .fault = stamp_word(2),
                 .fault_place = stamp_word(3),
                 .fault_trigger = stamp_word(4),
                 .once = atoi(stamp_word(5)),
                 .first_frame = strtoull(stamp_word(6), NULL, 10),
                 .gate = stamp_word(7),
                 .gate_place = stamp_word(8),
                 .gate_trigger = stamp_word(9)};
}

unsigned specimen_generation(void) { return read_stamp().generation; }

int specimen_is(const char* fault, const char* kind) { return fault != NULL && strcmp(fault, kind) == 0; }

SPECIMEN_UNSANITIZED void planted_segfault(void) {
  int* volatile nowhere = (int*)16;
  *nowhere = 1;
}

SPECIMEN_UNSANITIZED static int planted_stack_overflow(int depth) {
  volatile char ballast[4096];
  ballast[0] = (char)depth;
  return depth == INT_MAX ? 0 : planted_stack_overflow(depth + 1) + ballast[0];
}

static void planted_illegal_instruction(void) { __builtin_trap(); }
static void planted_exit(void) { exit(0); }
static void overflow_the_stack(void) { planted_stack_overflow(0); }

/* Null for a kind that the call returns from. */
static specimen_fatal_fault* fatal_fault_named(const char* kind) {
  specimen_fatal_fault* const own = specimen_os_fault_named(kind);
  if (own != NULL) return own;
  if (specimen_is(kind, "segfault")) return planted_segfault;
  if (specimen_is(kind, "abort")) return abort;
  if (specimen_is(kind, "illegal-instruction")) return planted_illegal_instruction;
  if (specimen_is(kind, "stack-overflow")) return overflow_the_stack;
  if (specimen_is(kind, "exit")) return planted_exit;
#ifdef SPECIMEN_CPP
  if (specimen_is(kind, "exception")) return specimen_throw;
#endif
  return NULL;
}

static int is_triggered(const char* trigger) {
  if (specimen_is(trigger, "live")) return specimen_is_live();
  return specimen_is(trigger, "trial") ? !specimen_is_live() : 1;
}

static int is_due(const stamp* plan, const char* place) {
  if (!specimen_is(plan->fault_place, place) || !is_triggered(plan->fault_trigger)) return 0;
  if (plan->first_frame > 0 && specimen_current_frame() < plan->first_frame) return 0;
  char generation[16];
  snprintf(generation, sizeof generation, "%u", plan->generation);
  return !plan->once || specimen_mark(specimen_file("fired.", generation));
}

int specimen_commits(const char* fault, const char* kind) {
  if (!specimen_is(fault, kind)) return 0;
  specimen_witness(0, "fault", "%s %s", kind, read_stamp().fault_place);
  return 1;
}

const char* specimen_reach(const char* place) {
  const stamp plan = read_stamp();
  if (specimen_is(plan.gate_place, place) && is_triggered(plan.gate_trigger)) specimen_wait_at(plan.gate);
  if (!is_due(&plan, place) || specimen_grows_memory(plan.fault)) return NULL;
  specimen_fatal_fault* const commit = fatal_fault_named(plan.fault);
  if (commit == NULL) {
    specimen_commits(plan.fault, "error");
    return plan.fault;
  }
  /* Nothing can be witnessed after a crash, so it is announced, and taken back if it does not happen. */
  specimen_witness(0, "fault", "%s %s", plan.fault, place);
  commit();
  specimen_witness(0, "fault-missed", "%s", "");
  return NULL;
}

static void announce_load(void) {
  specimen_witness_load();
  specimen_prepare_traits();
  specimen_reach("constructor");
}

#ifdef SPECIMEN_WASM

void specimen_on_load(void) { announce_load(); }

#else

__attribute__((constructor(101))) static void on_load(void) { announce_load(); }

__attribute__((destructor(101))) static void on_unload(void) {
  specimen_reach("destructor");
  specimen_witness(0, "unloaded", "%s", "");
}

#endif
