/* The faults that take another form in WebAssembly. An abort, an illegal instruction and a stack overflow trap as they
 * are, and exit calls WASI's proc_exit. */
#include "platform.h"
#include "wasm_instance.h"

/* A write through null would succeed. */
static void planted_write_out_of_bounds(void) {
  int* volatile nowhere = (int*)0xfffffff0;
  *nowhere = 1;
}

static void planted_endless_loop(void) {
  for (;;) swapgate_nap(); /* So as not to take a core from the scenarios that run beside it. */
}

specimen_fatal_fault* specimen_os_fault_named(const char* kind) {
  if (specimen_is(kind, "segfault")) return planted_write_out_of_bounds;
  if (specimen_is(kind, "endless-loop")) return planted_endless_loop;
  return NULL;
}

int specimen_grows_memory(const char* fault) {
  if (!specimen_commits(fault, "grow-memory")) return 0;
  if (!specimen_add_page()) specimen_witness(0, "fault-missed", "%s", "");
  return 1;
}

void specimen_os_exercise_traits(void) {}
