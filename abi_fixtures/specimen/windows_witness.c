/* The witness's files and locks, under Wine. It calls Linux directly: Wine's own files give no atomic append and no
 * flock, and would take locks and handles of the process that is being judged. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "platform.h"
#include "windows_calls.h"

/* The numbers of Linux on x86-64. */
enum {
  LINUX_READ = 0,
  LINUX_WRITE = 1,
  LINUX_OPEN = 2,
  LINUX_CLOSE = 3,
  LINUX_LSEEK = 8,
  LINUX_GETPID = 39,
  LINUX_FLOCK = 73,
  LINUX_UNLINK = 87,
  LINUX_GETTID = 186,
  LINUX_CLOCK_GETTIME = 228,
};
enum { LINUX_RDONLY = 0, LINUX_WRONLY = 01, LINUX_CREAT = 0100, LINUX_EXCL = 0200, LINUX_APPEND = 02000 };
enum { LINUX_CLOEXEC = 02000000, LINUX_EINTR = 4, LINUX_EEXIST = 17, LINUX_LOCK_SH = 1, LINUX_MONOTONIC = 1 };

/* An error comes back as its negated number. */
static int64_t call_linux(int64_t number, int64_t first, int64_t second, int64_t third) {
  __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third) : "rcx", "r11", "memory");
  return number;
}

static int64_t linux_open(const char* path, int flags) {
  return call_linux(LINUX_OPEN, (intptr_t)path, flags | LINUX_CLOEXEC, 0666);
}

static int linux_write(int64_t file, const void* bytes, size_t size) {
  return call_linux(LINUX_WRITE, file, (intptr_t)bytes, (int64_t)size) == (int64_t)size;
}

static void linux_close(int64_t file) { call_linux(LINUX_CLOSE, file, 0, 0); }

/* Finds the first record of a file that starts with this text, and keeps the rest of it. */
static int find_record(const char* path, char separator, const char* start, specimen_path* rest) {
  const int64_t file = linux_open(path, LINUX_RDONLY);
  const size_t length = strlen(start);
  char chunk[4096];
  size_t size = 0;
  int is_found = 0;
  for (int64_t count = 0; !is_found && (count = call_linux(LINUX_READ, file, (intptr_t)chunk, sizeof chunk)) > 0;) {
    for (int64_t at = 0; at < count && !is_found; ++at) {
      if (chunk[at] != separator) {
        if (size + 1 < sizeof rest->text) rest->text[size++] = chunk[at];
        continue;
      }
      rest->text[size] = '\0';
      is_found = strncmp(rest->text, start, length) == 0;
      if (is_found) memmove(rest->text, rest->text + length, size - length + 1);
      size = 0;
    }
  }
  linux_close(file);
  return is_found;
}

int specimen_os_process(void) { return (int)call_linux(LINUX_GETPID, 0, 0, 0); }
int specimen_os_thread(void) { return (int)call_linux(LINUX_GETTID, 0, 0, 0); }

/* A child keeps its parent's Linux environment, whatever CreateProcess was given. */
specimen_path specimen_os_setting(const char* name, const char* fallback) {
  char start[64];
  specimen_path value;
  snprintf(start, sizeof start, "%s=", name);
  if (!find_record("/proc/thread-self/environ", '\0', start, &value))
    snprintf(value.text, sizeof value.text, "%s", fallback);
  return value;
}

void specimen_os_complain(const char* words) {
  if (!linux_write(2, words, strlen(words))) __builtin_trap();
}

int specimen_mark(specimen_path file) {
  const int64_t marker = linux_open(file.text, LINUX_WRONLY | LINUX_CREAT | LINUX_EXCL);
  if (marker < 0 && marker != -LINUX_EEXIST) specimen_give_up();
  linux_close(marker);
  return marker >= 0;
}

int specimen_os_unmark(specimen_path file) { return call_linux(LINUX_UNLINK, (intptr_t)file.text, 0, 0) == 0; }

uint64_t specimen_unique_id(void) {
  uint64_t now[2] = {0};
  call_linux(LINUX_CLOCK_GETTIME, LINUX_MONOTONIC, (intptr_t)now, 0);
  return (now[0] * 1000000000U) + now[1];
}

long specimen_os_append(specimen_path file, const char* bytes, size_t size) {
  const int64_t opened = linux_open(file.text, LINUX_WRONLY | LINUX_APPEND | LINUX_CREAT);
  const int64_t end = linux_write(opened, bytes, size) ? call_linux(LINUX_LSEEK, opened, 0, SEEK_CUR) : -1;
  linux_close(opened);
  return end < INT32_MAX ? (long)end : INT32_MAX;
}

void specimen_os_store(specimen_path file, uint64_t number) {
  const int64_t opened = linux_open(file.text, LINUX_WRONLY | LINUX_CREAT);
  if (!linux_write(opened, &number, sizeof number)) specimen_give_up();
  linux_close(opened);
}

int specimen_os_fetch(specimen_path file, uint64_t* number) {
  const int64_t opened = linux_open(file.text, LINUX_RDONLY);
  if (opened < 0) return 0;
  if (call_linux(LINUX_READ, opened, (intptr_t)number, sizeof *number) < 0) specimen_give_up();
  linux_close(opened);
  return 1;
}

void specimen_os_wait_for_lock(specimen_path file) {
  const int64_t opened = linux_open(file.text, LINUX_RDONLY);
  while (call_linux(LINUX_FLOCK, opened, LINUX_LOCK_SH, 0) == -LINUX_EINTR) {
  }
  linux_close(opened);
}

void specimen_os_stop_for_debugger(const char* event) { (void)event; }

/* Wine maps a DLL's first page from its file. The line goes on: end, permissions, offset, device, inode. */
static uint64_t inode_mapped_at(const void* base) {
  char start[32];
  specimen_path line;
  snprintf(start, sizeof start, "%08" PRIxPTR "-", (uintptr_t)base);
  const char* word = find_record("/proc/self/maps", '\n', start, &line) ? line.text : NULL;
  for (int skipped = 0; skipped < 4 && word != NULL; ++skipped) word = strchr(word + 1, ' ');
  return word != NULL ? strtoull(word, NULL, 10) : 0;
}

/* The path is witnessed as Linux spells it. Drive Z: is its root. */
void specimen_witness_load(void) {
  enum { UTF_8 = 65001, NAME_ROOM = 1024 };
  void* base = NULL;
  wchar_t wide[NAME_ROOM] = {0};
  specimen_path path = {{0}};
  specimen_GetModuleHandleExW(SPECIMEN_BY_ADDRESS | SPECIMEN_SAME_COUNT, specimen_image(), &base);
  specimen_GetModuleFileNameW(base, wide, NAME_ROOM - 1);
  specimen_WideCharToMultiByte(UTF_8, 0, wide, -1, path.text, sizeof path.text, NULL, NULL);
  for (char* slash = path.text; (slash = strchr(slash, '\\')) != NULL;) *slash = '/';
  const char* drive = strchr(path.text, ':');
  specimen_witness(0, "loaded", "%" PRIuPTR " %" PRIu64 " %s", (uintptr_t)base, inode_mapped_at(base),
                   drive != NULL ? drive + 1 : path.text);
}
