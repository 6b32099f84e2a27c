/* The witness's files and locks, on Linux. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "platform.h"

int specimen_os_process(void) { return getpid(); }
int specimen_os_thread(void) { return gettid(); }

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
specimen_path specimen_os_setting(const char* name, const char* fallback) {
  specimen_path value;
  const char* own = getenv(name);
  for (int process = getpid(); own == NULL && process > 0; process = parent_of(process)) {
    if (read_first_setting(process, name, &value)) return value;
  }
  snprintf(value.text, sizeof value.text, "%s", own != NULL ? own : fallback);
  return value;
}

void specimen_os_complain(const char* words) {
  if (write(STDERR_FILENO, words, strlen(words)) < 0) raise(SIGKILL);
}

int specimen_mark(specimen_path file) {
  const int marker = open(file.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (marker < 0 && errno != EEXIST) specimen_give_up();
  return marker >= 0 && close(marker) == 0;
}

int specimen_os_unmark(specimen_path file) { return unlink(file.text) == 0; }

uint64_t specimen_unique_id(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return ((uint64_t)now.tv_sec * 1000000000U) + (uint64_t)now.tv_nsec;
}

long specimen_os_append(specimen_path file, const char* bytes, size_t size) {
  const int opened = open(file.text, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  if (opened < 0) return -1;
  const long end = write(opened, bytes, size) == (ssize_t)size ? lseek(opened, 0, SEEK_CUR) : -1;
  close(opened);
  return end;
}

void specimen_os_store(specimen_path file, uint64_t number) {
  const int opened = open(file.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (write(opened, &number, sizeof number) != sizeof number) specimen_give_up();
  close(opened);
}

int specimen_os_fetch(specimen_path file, uint64_t* number) {
  const int opened = open(file.text, O_RDONLY | O_CLOEXEC);
  if (opened < 0) return 0;
  if (read(opened, number, sizeof *number) < 0) specimen_give_up();
  close(opened);
  return 1;
}

void specimen_os_wait_for_lock(specimen_path file) {
  const int opened = open(file.text, O_RDONLY | O_CLOEXEC);
  while (flock(opened, LOCK_SH) != 0 && errno == EINTR) {
  }
  close(opened);
}

static int is_debugged(void) {
  char status[4096] = {0};
  const int file = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
  const ssize_t size = read(file, status, sizeof status - 1);
  close(file);
  return size > 0 && strstr(status, "TracerPid:\t0\n") == NULL;
}

/* SWAPGATE_BREAK is "GENERATION EVENT OCCURRENCE TRAP": the event at which `replay --gdb` is to stop. */
void specimen_os_stop_for_debugger(const char* event) {
  unsigned generation = 0;
  char wanted[32];
  long occurrence = 0;
  int trap = 0;
  const char* stop = getenv("SWAPGATE_BREAK");
  if (stop == NULL || sscanf(stop, "%u %31s %ld %d", &generation, wanted, &occurrence, &trap) != 4) return;
  if (generation != specimen_generation() || strcmp(wanted, event) != 0) return;
  if (specimen_os_append(specimen_file("break-count", ""), ".", 1) != occurrence) return;
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  specimen_witness(0, "debug-me", "%s", "");
  while (!is_debugged()) usleep(10000);
  if (trap) raise(SIGTRAP);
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
