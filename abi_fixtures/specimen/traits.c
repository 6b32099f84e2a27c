/* What a generation is built with, as opposed to what it does at one place. Each SPECIMEN_TRAIT_ macro adds one. */
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "specimen.h"

#ifdef SPECIMEN_TRAITS
enum { HAS_TRAITS = 1 };
#else
enum { HAS_TRAITS = 0 };
#endif

#ifdef SPECIMEN_TRAIT_LARGE
#define TIMES_10(x) x, x, x, x, x, x, x, x, x, x
#define TIMES_10000(x) TIMES_10(TIMES_10(TIMES_10(TIMES_10(x))))
__attribute__((used)) static const char large_data[10 << 20] = {1};
__attribute__((used)) static const char* const relocations[] = {TIMES_10000(large_data), TIMES_10000(large_data),
                                                                TIMES_10000(large_data), TIMES_10000(large_data)};
#endif

#ifdef SPECIMEN_TRAIT_INITIAL_EXEC_TLS
static _Thread_local char fixed_tls[512] __attribute__((tls_model("initial-exec")));
#endif

#ifdef SPECIMEN_TRAIT_EXECUTABLE
int main(void) { return 0; }
#endif

#if defined SPECIMEN_TRAIT_STRAY_THREAD
static void* run_for_ever(void* unused) {
  for (;;) pause();
  return unused;
}
#endif

#if defined SPECIMEN_TRAIT_KEY_DESTRUCTOR
static void on_thread_exit(void* value) { (void)value; }
#endif

#if defined SPECIMEN_TRAIT_SIGNAL_HANDLER
static void on_signal(int number) { (void)number; }
#endif

/* The sanitizers' canaries: real bugs that the oracle is not told of. */
#ifdef SPECIMEN_TRAIT_CANARY_RACE
static volatile int contested;
static void* contest(void* unused) {
  ++contested;
  return unused;
}
#endif

static void commit_canaries(void) {
#ifdef SPECIMEN_TRAIT_CANARY_OVERFLOW
  char* volatile block = malloc(8);
  block[8] = 1;
  free(block);
#endif
#ifdef SPECIMEN_TRAIT_CANARY_UNDEFINED
  volatile int largest = INT_MAX;
  largest = largest + 1;
#endif
#ifdef SPECIMEN_TRAIT_CANARY_LEAK
  for (int count = 0; count < 8; ++count) *(volatile char*)malloc(40) = 1;
#endif
#ifdef SPECIMEN_TRAIT_CANARY_RACE
  pthread_t rivals[2];
  for (int index = 0; index < 2; ++index) pthread_create(&rivals[index], NULL, contest, NULL);
  for (int index = 0; index < 2; ++index) pthread_join(rivals[index], NULL);
#endif
}

void specimen_missing_function(void);

static void leave_things_behind(void) {
#ifdef SPECIMEN_TRAIT_STRAY_THREAD
  pthread_t thread;
  pthread_create(&thread, NULL, run_for_ever, NULL);
  pthread_detach(thread);
  specimen_witness(0, "anchored", "a thread");
#endif
#ifdef SPECIMEN_TRAIT_KEY_DESTRUCTOR
  pthread_key_t key;
  pthread_key_create(&key, on_thread_exit);
  pthread_setspecific(key, specimen_image());
  specimen_witness(0, "anchored", "a pthread key's destructor");
#endif
#ifdef SPECIMEN_TRAIT_SIGNAL_HANDLER
  signal(SIGUSR1, on_signal);
  specimen_witness(0, "anchored", "a signal handler");
#endif
#ifdef SPECIMEN_TRAIT_LEAKED_DESCRIPTOR
  open("/dev/null", O_RDONLY | O_CLOEXEC);
#endif
}

/* It exists from this image's first frame until another is loaded in its place. */
static specimen_path first_frame_marker(void) {
  char name[48];
  snprintf(name, sizeof name, "exercised.%p", specimen_image());
  return specimen_process_file(name);
}

void specimen_prepare_traits(void) {
  if (HAS_TRAITS) unlink(first_frame_marker().text);
}

void specimen_exercise_traits(void) {
#ifdef SPECIMEN_CPP
  specimen_use_cpp();
#endif
#ifdef SPECIMEN_TRAIT_INITIAL_EXEC_TLS
  ++fixed_tls[0];
#endif
#if defined SPECIMEN_TRAIT_UNRESOLVED_IMPORT || defined SPECIMEN_TRAIT_MISSING_LIBRARY
  specimen_missing_function();
#endif
  if (!HAS_TRAITS || !specimen_mark(first_frame_marker())) return;
  leave_things_behind();
  commit_canaries();
}

int specimen_growth(int field) {
#ifdef SPECIMEN_TRAIT_RUST
  return specimen_rust_growth(field, SPECIMEN_BEHAVIOUR);
#else
  return field * SPECIMEN_BEHAVIOUR;
#endif
}
