/* One line per event, in a file that the harness owns:  play process thread generation image instance event details */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "specimen.h"

static uint64_t image_id;

static const char* setting(const char* name, const char* fallback) {
  const char* value = getenv(name);
  return value != NULL ? value : fallback;
}

specimen_path specimen_file(const char* name, const char* suffix) {
  specimen_path path;
  snprintf(path.text, sizeof path.text, "%s/%s%s", setting("SWAPGATE_WITNESS", "/nonexistent"), name, suffix);
  return path;
}

uint64_t specimen_unique_id(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return ((uint64_t)now.tv_sec * 1000000000U) + (uint64_t)now.tv_nsec;
}

/* Opened each time, so that the specimen holds no descriptor. Returns the file's size after the write. */
static long append(const char* name, const char* bytes, size_t size) {
  const int file = open(specimen_file(name, "").text, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  if (file < 0) return -1;
  const long end = write(file, bytes, size) == (ssize_t)size ? lseek(file, 0, SEEK_CUR) : -1;
  close(file);
  return end;
}

static void write_event(uint64_t instance, const char* event, const char* details) {
  char line[8192];
  const int size =
      snprintf(line, sizeof line, "%s %d %d %u %" PRIu64 " %" PRIu64 " %s %s\n", setting("SWAPGATE_PLAY", "0"),
               getpid(), gettid(), specimen_generation(), image_id, instance, event, details);
  if (size > 0 && (size_t)size < sizeof line) append("events", line, (size_t)size);
}

static int is_debugged(void) {
  char status[4096] = {0};
  const int file = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
  const ssize_t size = read(file, status, sizeof status - 1);
  close(file);
  return size > 0 && strstr(status, "TracerPid:\t0\n") == NULL;
}

/* SWAPGATE_BREAK is "GENERATION EVENT OCCURRENCE TRAP": the event at which `replay --gdb` is to stop. */
static void stop_for_debugger(const char* event) {
  unsigned generation = 0;
  char wanted[32];
  long occurrence = 0;
  int trap = 0;
  if (sscanf(setting("SWAPGATE_BREAK", ""), "%u %31s %ld %d", &generation, wanted, &occurrence, &trap) != 4) return;
  if (generation != specimen_generation() || strcmp(wanted, event) != 0) return;
  if (append("break-count", ".", 1) != occurrence) return;
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  write_event(0, "debug-me", "");
  while (!is_debugged()) usleep(10000);
  if (trap) raise(SIGTRAP);
}

void specimen_witness(uint64_t instance, const char* event, const char* format, ...) {
  char details[8000];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(details, sizeof details, format, arguments);
  va_end(arguments);
  write_event(instance, event, details);
  stop_for_debugger(event);
}

void specimen_breach(uint64_t instance, const char* rule, const char* what) {
  specimen_witness(instance, "breach", "%s %s", rule, what);
}

/* As the kernel's list of mappings has it, which is where the harness will look for it. */
static unsigned long inode_mapped_at(uintptr_t base) {
  FILE* maps = fopen("/proc/self/maps", "re");
  if (maps == NULL) return 0;
  uintptr_t begin = 0;
  unsigned long inode = 0;
  while (fscanf(maps, "%" SCNxPTR "%*s %*s %*s %*s %lu%*[^\n]", &begin, &inode) == 2 && begin != base) inode = 0;
  fclose(maps);
  return inode;
}

void specimen_witness_load(void) {
  image_id = specimen_unique_id();
  Dl_info image = {0};
  dladdr(&image_id, &image);
  const uintptr_t base = (uintptr_t)image.dli_fbase;
  specimen_witness(0, "loaded", "%" PRIuPTR " %lu %s", base, inode_mapped_at(base), image.dli_fname);
}

/* The harness keeps a gate's file locked until the scenario opens it. */
void specimen_wait_at(const char* gate) {
  specimen_witness(0, "gate", "%s", gate);
  const int file = open(specimen_file("gate.", gate).text, O_RDONLY | O_CLOEXEC);
  while (flock(file, LOCK_SH) != 0 && errno == EINTR) {
  }
  close(file);
}

static specimen_path live_marker(void) {
  char process[16];
  snprintf(process, sizeof process, "%d", getpid());
  return specimen_file("live.", process);
}

void specimen_mark_live(void) { close(open(live_marker().text, O_WRONLY | O_CREAT | O_CLOEXEC, 0666)); }

int specimen_is_live(void) { return access(live_marker().text, F_OK) == 0; }
