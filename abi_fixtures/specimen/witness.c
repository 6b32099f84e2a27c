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

static int parent_of(int process) {
  char text[1024];
  snprintf(text, sizeof text, "/proc/%d/status", process);
  FILE* status = fopen(text, "re");
  int parent = 0;
  while (status != NULL && fgets(text, sizeof text, status) != NULL && sscanf(text, "PPid: %d", &parent) != 1) {
  }
  if (status != NULL) fclose(status);
  return parent;
}

/* From the environment that a process was started with. Returns whether the variable is there. */
static int read_first_setting(int process, const char* name, specimen_path* value) {
  snprintf(value->text, sizeof value->text, "/proc/%d/environ", process);
  FILE* environment = fopen(value->text, "re");
  if (environment == NULL) return 0;
  const size_t length = strlen(name);
  char* entry = NULL;
  size_t room = 0;
  int is_found = 0;
  while (!is_found && getdelim(&entry, &room, '\0', environment) > 0) {
    is_found = strncmp(entry, name, length) == 0 && entry[length] == '=';
  }
  if (is_found) snprintf(value->text, sizeof value->text, "%s", entry + length + 1);
  free(entry);
  fclose(environment);
  return is_found;
}

/* A loader may try a module in a child with a clean environment, so an ancestor's will do. */
static specimen_path setting(const char* name, const char* fallback) {
  specimen_path value;
  const char* own = getenv(name);
  for (int process = getpid(); own == NULL && process > 0; process = parent_of(process)) {
    if (read_first_setting(process, name, &value)) return value;
  }
  snprintf(value.text, sizeof value.text, "%s", own != NULL ? own : fallback);
  return value;
}

specimen_path specimen_file(const char* name, const char* suffix) {
  specimen_path path = setting("SWAPGATE_WITNESS", "/nonexistent");
  const size_t size = strlen(path.text);
  snprintf(path.text + size, sizeof path.text - size, "/%s%s", name, suffix);
  return path;
}

specimen_path specimen_process_file(const char* name) {
  char process[16];
  snprintf(process, sizeof process, ".%d", getpid());
  return specimen_file(name, process);
}

/* The harness looks for these words in the subject's output, and then gives no verdict. */
static void give_up_witnessing(void) {
  static const char words[] = "swapgate: the specimen could not witness an event\n";
  if (write(STDERR_FILENO, words, sizeof words - 1) < 0) raise(SIGKILL);
}

int specimen_mark(specimen_path file) {
  const int marker = open(file.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (marker < 0 && errno != EEXIST) give_up_witnessing();
  return marker >= 0 && close(marker) == 0;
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
      snprintf(line, sizeof line, "%s %d %d %u %" PRIuPTR " %" PRIu64 " %s %s\n", setting("SWAPGATE_PLAY", "0").text,
               getpid(), gettid(), specimen_generation(), (uintptr_t)specimen_image(), instance, event, details);
  if (size <= 0 || (size_t)size >= sizeof line || append("events", line, (size_t)size) < 0) give_up_witnessing();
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
  const char* stop = getenv("SWAPGATE_BREAK");
  if (stop == NULL || sscanf(stop, "%u %31s %ld %d", &generation, wanted, &occurrence, &trap) != 4) return;
  if (generation != specimen_generation() || strcmp(wanted, event) != 0) return;
  if (append("break-count", ".", 1) != occurrence) return;
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  write_event(0, "debug-me", "");
  while (!is_debugged()) usleep(10000);
  if (trap) raise(SIGTRAP);
}

void specimen_witness(uint64_t instance, const char* event, const char* format, ...) {
  char details[8192];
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
  Dl_info image = {0};
  dladdr(specimen_image(), &image);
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

/* The marker holds the number of the frame. */
void specimen_mark_live(uint64_t frame) {
  const int marker = open(specimen_process_file("live").text, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (write(marker, &frame, sizeof frame) != sizeof frame) give_up_witnessing();
  close(marker);
}

int specimen_is_live(void) { return access(specimen_process_file("live").text, F_OK) == 0; }

uint64_t specimen_current_frame(void) {
  uint64_t frame = 0;
  const int marker = open(specimen_process_file("live").text, O_RDONLY | O_CLOEXEC);
  if (marker < 0) return 0;
  if (read(marker, &frame, sizeof frame) != sizeof frame) give_up_witnessing();
  close(marker);
  return frame;
}
