/* Preloaded. It keeps the agents in a child that is given an environment of its own. A child of vfork calls it, so it
 * allocates only on the stack. */
#include <limits.h>
#include <stdarg.h>

#include "events.h"
#include "preload.h"

/* A variable that tracing needs. If it is a list, only the item with the mark is needed. */
static struct needed_variable {
  const char* prefix;
  const char* mark;
} const needed[] = {{"LD_PRELOAD=", "libswapgate-trace.so"},   {"LD_AUDIT=", "libswapgate-audit.so"},
                    {"LD_LIBRARY_PATH=", "/libexec/swapgate"}, {"ASAN_OPTIONS=", "verify_asan_link_order=0"},
                    {TRACE_SOCKET_VARIABLE "=", NULL},         {TRACE_RECEIPT_VARIABLE "=", NULL}};
enum { NEEDED = sizeof needed / sizeof *needed };
static char values[NEEDED][PATH_MAX]; /* Empty if this process did not start with it. */

void remember_environment(void) {
  for (unsigned index = 0; index < NEEDED; ++index) {
    const char* list = variable_in(environ, needed[index].prefix);
    const char* item = needed[index].mark != NULL ? strstr(list, needed[index].mark) : list;
    if (item == NULL) continue;
    while (item != list && item[-1] != ':') --item;
    const size_t size = needed[index].mark != NULL ? strcspn(item, ":") : strlen(item);
    if (size < PATH_MAX) memcpy(values[index], item, size);
  }
}

static int lacks(char* const* environment, unsigned index) {
  if (*values[index] == '\0') return 0;
  const char* value = variable_in((char**)environment, needed[index].prefix);
  return needed[index].mark != NULL ? strstr(value, needed[index].mark) == NULL : *value == '\0';
}

static int is_replaced(const char* entry, char* const* environment) {
  for (unsigned index = 0; index < NEEDED; ++index) {
    if (after(entry, needed[index].prefix) != NULL) return lacks(environment, index);
  }
  return 0;
}

/* One way to start a program. */
struct start {
  enum { BY_PATH, BY_SEARCH, BY_DESCRIPTOR, SPAWN_BY_PATH, SPAWN_BY_SEARCH } way;
  const char* file;
  int descriptor;
  pid_t* child;
  const posix_spawn_file_actions_t* actions;
  const posix_spawnattr_t* attributes;
  char* const* arguments;
};

static int start_as_given(const struct start* start, char* const* environment) {
  if (start->way == BY_PATH) return next()->execve(start->file, start->arguments, environment);
  if (start->way == BY_SEARCH) return next()->execvpe(start->file, start->arguments, environment);
  if (start->way == BY_DESCRIPTOR) return next()->fexecve(start->descriptor, start->arguments, environment);
  __typeof__(&posix_spawn) spawn = start->way == SPAWN_BY_PATH ? next()->posix_spawn : next()->posix_spawnp;
  return spawn(start->child, start->file, start->actions, start->attributes, start->arguments, environment);
}

static int start_with_additions(const struct start* start, char* const* environment, size_t added_bytes) {
  size_t count = 0;
  while (environment != NULL && environment[count] != NULL) ++count;
  char* entries[count + NEEDED + 1];
  char text[added_bytes];
  char** next_entry = entries;
  for (size_t index = 0; index < count; ++index) {
    if (!is_replaced(environment[index], environment)) *next_entry++ = environment[index];
  }
  char* end = text;
  for (unsigned index = 0; index < NEEDED; ++index) {
    if (!lacks(environment, index)) continue;
    const char* own = variable_in((char**)environment, needed[index].prefix);
    *next_entry++ = end;
    end = stpcpy(stpcpy(end, needed[index].prefix), own);
    if (*own != '\0') *end++ = ':';
    end = stpcpy(end, values[index]) + 1;
  }
  *next_entry = NULL;
  return start_as_given(start, entries);
}

static size_t bytes_lacking_in(char* const* environment) {
  size_t bytes = 0;
  for (unsigned index = 0; index < NEEDED; ++index) {
    if (!lacks(environment, index)) continue;
    const char* prefix = needed[index].prefix;
    bytes += strlen(prefix) + strlen(variable_in((char**)environment, prefix)) + strlen(values[index]) + 2;
  }
  return bytes;
}

static int start_traced(const struct start* start, char* const* environment) {
  const size_t bytes = bytes_lacking_in(environment);
  const int result = bytes == 0 ? start_as_given(start, environment) : start_with_additions(start, environment, bytes);
  if (result == EFAULT || (result < 0 && errno == EFAULT)) {
    const trace_refusal refusal = {2, 1, {(uint64_t)start->file, (uint64_t)start->arguments}};
    tell(TRACE_REFUSED, (uint64_t)"execve", (uint64_t)&refusal, 0);
  }
  return result;
}

EXPORTED int execve(const char* path, char* const* arguments, char* const* environment) {
  return start_traced(&(struct start){.way = BY_PATH, .file = path, .arguments = arguments}, environment);
}

EXPORTED int execvpe(const char* name, char* const* arguments, char* const* environment) {
  return start_traced(&(struct start){.way = BY_SEARCH, .file = name, .arguments = arguments}, environment);
}

EXPORTED int fexecve(int file, char* const* arguments, char* const* environment) {
  return start_traced(&(struct start){.way = BY_DESCRIPTOR, .descriptor = file, .arguments = arguments}, environment);
}

EXPORTED int execv(const char* path, char* const* arguments) { return execve(path, arguments, environ); }
EXPORTED int execvp(const char* name, char* const* arguments) { return execvpe(name, arguments, environ); }

#define WRAP_SPAWN(name, way)                                                                                \
  EXPORTED int name(pid_t* child, const char* file, const posix_spawn_file_actions_t* actions,               \
                    const posix_spawnattr_t* attributes, char* const* arguments, char* const* environment) { \
    return start_traced(&(struct start){way, file, -1, child, actions, attributes, arguments}, environment); \
  }
WRAP_SPAWN(posix_spawn, SPAWN_BY_PATH)
WRAP_SPAWN(posix_spawnp, SPAWN_BY_SEARCH)

static int start_listed(struct start start, const char* first, va_list rest, int has_environment) {
  va_list counted;
  va_copy(counted, rest);
  size_t count = 1;
  while (va_arg(counted, char*) != NULL) ++count;
  va_end(counted);
  char* arguments[count + 1];
  arguments[0] = (char*)first;
  for (size_t index = 1; index <= count; ++index) arguments[index] = va_arg(rest, char*);
  start.arguments = arguments;
  return start_traced(&start, has_environment ? va_arg(rest, char**) : environ);
}

#define WRAP_LISTED(name, how, has_environment)                                                              \
  EXPORTED int name(const char* file, const char* first, ...) {                                              \
    va_list rest;                                                                                            \
    va_start(rest, first);                                                                                   \
    const int result = start_listed((struct start){.way = how, .file = file}, first, rest, has_environment); \
    va_end(rest);                                                                                            \
    return result;                                                                                           \
  }
WRAP_LISTED(execl, BY_PATH, 0)
WRAP_LISTED(execlp, BY_SEARCH, 0)
WRAP_LISTED(execle, BY_PATH, 1)

/* These two take the process's own environment, which other threads may be using. */
static void note_shell(const char* command) {
  if (command != NULL && bytes_lacking_in(environ) > 0) tell(TRACE_UNWATCHED_CHILD, (uint64_t)command, 0, 0);
}

/* The C library hides from the caller that the kernel could not read the command. */
static void touch(const char* command) {
  if (command != NULL) (void)*(const volatile char*)command;
}

EXPORTED int system(const char* command) {
  touch(command);
  note_shell(command);
  return next()->system(command);
}

EXPORTED FILE* popen(const char* command, const char* mode) {
  touch(command);
  note_shell(command);
  return next()->popen(command, mode);
}
