/* Stands in for dlopen, dlclose and dlsym in close-then-open, with the quiet sin that SLOPPY names. */
#define _GNU_SOURCE
#undef dlopen
#undef dlclose
#undef dlsym
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

static int sins_by(const char* name) {
  const char* sin = getenv("SLOPPY");
  return sin != NULL && strcmp(sin, name) == 0;
}

static void* open_copy(const char* path, int flags, int copy, const char* copy_path) {
  const int original = open(path, O_RDONLY);
  void* library = sendfile(copy, original, NULL, INT_MAX) > 0 ? dlopen(copy_path, flags) : NULL;
  close(original);
  close(copy);
  return library;
}

static void leave_a_zombie(void) {
  const pid_t child = fork();
  siginfo_t end;
  if (child == 0) _exit(0);
  waitid(P_PID, (id_t)child, &end, WEXITED | WNOWAIT);
}

void* sloppy_dlopen(const char* path, int flags) {
  static int loads;
  char copy_path[PATH_MAX];
  ++loads;
  if (sins_by("zombie")) leave_a_zombie();
  if (sins_by("memfd")) {
    const int memory = memfd_create("anonymous", 0);
    const int copy = dup2(memory, 100 + loads);
    close(memory);
    snprintf(copy_path, sizeof copy_path, "/proc/self/fd/%d", copy);
    return open_copy(path, flags, copy, copy_path);
  }
  if (!sins_by("copies")) return dlopen(path, flags);
  snprintf(copy_path, sizeof copy_path, "%s.%d", path, loads);
  return open_copy(path, flags, creat(copy_path, 0666), copy_path);
}

int sloppy_dlclose(void* library) { return sins_by("memfd") ? 0 : dlclose(library); }

void* sloppy_dlsym(void* library, const char* name) {
  static void* kept;
  if (kept == NULL || !sins_by("stale")) kept = dlsym(library, name);
  return kept;
}
