/* Checks a module's file, tries a private copy in a child process, and gives up the old module last. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "reloader.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <link.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "game.h"

enum { TRIAL_SECONDS = 5 };
enum { TRIAL_CRASHED = 0, TRIAL_PASSED = 42, TRIAL_FAILED = 43 }; /* A module that calls exit(0) must not pass. */

struct module {
  char path[48];
  void* library;
  const struct game* game;
};

static struct module running;
static void* state;
static char resident[sizeof running.path];

/* The section table comes last, so a file that has all of it is whole. */
static const char* check_file(const char* bytes, size_t size) {
  const ElfW(Ehdr)* header = (const void*)bytes;
  if (size < sizeof *header || memcmp(bytes, ELFMAG, SELFMAG) != 0) return "it is no library, or is not written yet";
  if (header->e_shoff > size || header->e_shnum * sizeof(ElfW(Shdr)) > size - header->e_shoff) return "it is cut short";
  const ElfW(Shdr)* sections = (const void*)(bytes + header->e_shoff);
  for (const ElfW(Shdr)* table = sections; table < sections + header->e_shnum; ++table) {
    if (table->sh_type != SHT_DYNSYM) continue;
    const ElfW(Sym)* symbols = (const void*)(bytes + table->sh_offset);
    const char* names = bytes + sections[table->sh_link].sh_offset;
    for (size_t index = 0; index < table->sh_size / sizeof *symbols; ++index) {
      if (strcmp(names + symbols[index].st_name, "GAME") == 0) return NULL;
    }
  }
  return "it does not export GAME";
}

/* The build may write its file again at any time, and dlopen takes a name that it knows for the same library. */
static const char* make_copy(const char* path, const char* copy) {
  const int from = open(path, O_RDONLY | O_CLOEXEC);
  if (from < 0) return "it cannot be opened";
  const off_t room = lseek(from, 0, SEEK_END);
  char* bytes = malloc((size_t)room + 1);
  const ssize_t size = bytes != NULL ? pread(from, bytes, (size_t)room, 0) : -1;
  const char* failure = size < 0 ? "it cannot be read" : check_file(bytes, (size_t)size);
  const int to = failure == NULL ? open(copy, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0700) : -1;
  if (failure == NULL && write(to, bytes, (size_t)size) != size) failure = "it cannot be copied";
  if (to >= 0) close(to);
  close(from);
  free(bytes);
  return failure;
}

/* Those of an engine that was killed. */
static void remove_stale_copies(void) {
  glob_t copies;
  if (glob("./hot-module-*-*.so", 0, NULL, &copies) != 0) return;
  for (size_t index = 0; index < copies.gl_pathc; ++index) {
    int owner = 0;
    sscanf(copies.gl_pathv[index], "./hot-module-%d", &owner);
    if (owner > 0 && kill(owner, 0) != 0 && errno == ESRCH) unlink(copies.gl_pathv[index]);
  }
  globfree(&copies);
}

static int state_points_into_running_module(void) {
  Dl_info image;
  Dl_info found;
  dladdr(running.game, &image);
  const uintptr_t* words = state;
  for (size_t index = 0; index < running.game->state_bytes / sizeof *words; ++index) {
    const int is_near = words[index] - (uintptr_t)image.dli_fbase < UINT32_MAX;
    if (is_near && dladdr((void*)words[index], &found) != 0 && found.dli_fbase == image.dli_fbase) return 1;
  }
  return 0;
}

/* Everything that can fail, and nothing that changes the running game. */
static struct reload prepare(struct module* next) {
  static char error[512];
  next->library = dlopen(next->path, RTLD_NOW);
  next->game = next->library != NULL ? dlsym(next->library, "GAME") : NULL;
  if (next->game == NULL) {
    snprintf(error, sizeof error, "%s", dlerror());
    return (struct reload){.failure = error};
  }
  if (running.game == NULL) {
    free(state);
    state = calloc(1, next->game->state_bytes);
  } else if (strcmp(running.game->layout, next->game->layout) != 0 ||
             running.game->state_bytes != next->game->state_bytes) {
    return (struct reload){.failure = "the state's layout has changed", .needs_restart = 1};
  } else if (state_points_into_running_module()) {
    return (struct reload){.failure = "the state points into the running module", .needs_restart = 1};
  }
  return (struct reload){.failure = state == NULL || next->game->accepts(state) != 0 ? "the game declined" : NULL};
}

/* A crash or a hang in the child costs nothing. */
static int run_trial(struct module next) {
  fflush(NULL);
  const pid_t child = fork();
  if (child == 0) {
    alarm(TRIAL_SECONDS);
    const int has_passed = prepare(&next).failure == NULL;
    if (has_passed) {
      next.game->enter(state, running.game == NULL);
      next.game->leave(state);
    }
    if (next.library != NULL) dlclose(next.library);
    _exit(has_passed ? TRIAL_PASSED : TRIAL_FAILED);
  }
  int status = 0;
  return child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : TRIAL_CRASHED;
}

/* What merely fails in the trial is prepared here too, to learn why. */
static struct reload try_and_prepare(struct module* next) {
  const int trial = run_trial(*next);
  if (trial != TRIAL_PASSED && trial != TRIAL_FAILED)
    return (struct reload){.failure = "it crashed or hung in a trial"};
  struct reload outcome = prepare(next);
  if (outcome.failure == NULL && trial == TRIAL_FAILED) outcome.failure = "it failed in a trial";
  return outcome;
}

/* Returns its path if the loader keeps it all the same. */
static const char* unload(const struct module* module) {
  if (module->library != NULL) dlclose(module->library);
  void* kept = module->library != NULL ? dlopen(module->path, RTLD_NOW | RTLD_NOLOAD) : NULL;
  unlink(module->path);
  return kept != NULL ? memcpy(resident, module->path, sizeof resident) : NULL;
}

struct reload reloader_load(const char* path) {
  static unsigned copies;
  struct module next = {0};
  if (copies == 0) remove_stale_copies();
  snprintf(next.path, sizeof next.path, "./hot-module-%d-%u.so", getpid(), ++copies);
  struct reload outcome = {.failure = make_copy(path, next.path)};
  if (outcome.failure == NULL) outcome = try_and_prepare(&next);
  if (outcome.failure != NULL) {
    outcome.resident = unload(&next);
    return outcome;
  }
  if (running.game != NULL) running.game->leave(state);
  next.game->enter(state, running.game == NULL);
  outcome.resident = unload(&running);
  running = next;
  return outcome;
}

int reloader_update(void) { return running.game != NULL ? running.game->update(state) : -1; }

void reloader_stop(void) {
  if (running.game != NULL) running.game->leave(state);
  unload(&running);
  running = (struct module){0};
}
