/* The faults and traits that need Linux's own means. */
#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "platform.h"

static void planted_deadlock(void) {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&mutex);
  pthread_mutex_lock(&mutex);
}

/* It puts stderr back first, so that the crash leaves nothing behind but the lock. */
static ssize_t crash_on_write(void* real_stderr, const char* bytes, size_t size) {
  (void)bytes;
  stderr = real_stderr;
  planted_segfault();
  return (ssize_t)size;
}

/* malloc_stats writes to stderr while it holds an arena's lock. A sanitizer's version writes nothing. */
static void crash_in_malloc(void) {
  FILE* real_stderr = stderr;
  stderr = fopencookie(real_stderr, "w", (cookie_io_functions_t){.write = crash_on_write});
  setvbuf(stderr, NULL, _IONBF, 0);
  malloc_stats();
  stderr = real_stderr;
  planted_segfault();
}

static void crash_in_stdio(void) {
  specimen_mark(specimen_process_file("stdio-crash"));
  flockfile(stdout);
  flockfile(stderr);
  planted_segfault();
}

/* What a wild pointer might do on the way to a crash. */
SPECIMEN_UNSANITIZED static void scribble_on_checkpoints(void) {
  FILE* maps = fopen("/proc/self/maps", "re");
  char line[512];
  while (maps != NULL && fgets(line, sizeof line, maps) != NULL) {
    if (strstr(line, " rw-s ") != NULL && strstr(line, "checkpoint") != NULL) ((char*)strtoul(line, NULL, 16))[8] ^= 1;
  }
  planted_segfault();
}

static void planted_endless_loop(void) {
  for (;;) usleep(50000); /* It naps so as not to take a core from the scenarios that run beside it. */
}

specimen_fatal_fault* specimen_os_fault_named(const char* kind) {
  if (specimen_is(kind, "deadlock")) return planted_deadlock;
  if (specimen_is(kind, "endless-loop")) return planted_endless_loop;
  if (specimen_is(kind, "malloc-lock")) return crash_in_malloc;
  if (specimen_is(kind, "stdio-lock")) return crash_in_stdio;
  if (specimen_is(kind, "scribble")) return scribble_on_checkpoints;
  return NULL;
}

#ifdef SPECIMEN_TRAIT_INITIAL_EXEC_TLS
static _Thread_local char fixed_tls[512] __attribute__((tls_model("initial-exec")));
#endif

#if defined SPECIMEN_TRAIT_STRAY_THREAD
struct handshake {
  sem_t has_started;
  pthread_mutex_t* until_asleep;
};

static void* run_for_ever(void* given) {
  struct handshake* handshake = given;
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t never = PTHREAD_COND_INITIALIZER;
  pthread_mutex_lock(handshake->until_asleep = &mutex);
  sem_post(&handshake->has_started);
  for (;;) pthread_cond_wait(&never, &mutex);
  return NULL;
}

/* It waits until the thread has left this image's code, or else an unload would crash only now and then. */
static void start_stray_thread(void) {
  struct handshake handshake;
  sem_init(&handshake.has_started, 0, 0);
  pthread_t thread;
  if (pthread_create(&thread, NULL, run_for_ever, &handshake) != 0) abort();
  pthread_detach(thread);
  while (sem_wait(&handshake.has_started) != 0) continue;
  pthread_mutex_lock(handshake.until_asleep);
  pthread_mutex_unlock(handshake.until_asleep);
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

static void leave_things_behind(void) {
#ifdef SPECIMEN_TRAIT_STRAY_THREAD
  start_stray_thread();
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

void specimen_os_exercise_traits(void) {
#ifdef SPECIMEN_TRAIT_INITIAL_EXEC_TLS
  ++fixed_tls[0];
#endif
  leave_things_behind();
  commit_canaries();
}
