#include <fcntl.h>
#include <sys/mman.h>
#include <time.h>

#include "agent.h"
#include "hooks.h"

struct board* joined_board;

/* All of its pages are mapped at once, so that filling them does not look like a leak. */
void join_board(const char* file) {
  const long descriptor = system_call(SYS_open, (long)file, O_RDWR | O_CLOEXEC, 0, 0, 0);
  if (descriptor < 0) return;
  const long address =
      system_call(SYS_mmap, 0, sizeof(struct board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, descriptor);
  system_call(SYS_close, descriptor, 0, 0, 0, 0);
  if (address < 0) return;
  joined_board = (struct board*)address;
  post(BOARD_JOINED, 0, 0, 0, "");
}

static void write_path(char* text, const char* path) {
  long size = 0;
  if (*path != '\0' && *path != '/') size = system_call(SYS_getcwd, (long)text, BOARD_TEXT_BYTES - 1, 0, 0, 0);
  if (size < 0) size = 0;
  if (size > 0) text[size - 1] = '/';
  for (; *path != '\0' && size < BOARD_TEXT_BYTES - 1; ++size) text[size] = *path++;
  text[size] = '\0';
}

void post(enum board_kind kind, uint64_t stamp, uint64_t page, uint64_t offset, const char* path) {
  if (joined_board == 0) return;
  struct timespec now = {0, 0};
  system_call(SYS_clock_gettime, CLOCK_MONOTONIC, (long)&now, 0, 0, 0);
  const uint64_t earlier_posts = __atomic_fetch_add(&joined_board->posts, 1, __ATOMIC_RELAXED);
  struct board_post* slot = &joined_board->slots[earlier_posts % BOARD_SLOTS];
  slot->kind = kind;
  slot->process = (int32_t)system_call(SYS_getpid, 0, 0, 0, 0, 0);
  slot->thread = system_call(SYS_gettid, 0, 0, 0, 0, 0);
  slot->time_ns = (now.tv_sec * 1000000000) + now.tv_nsec;
  slot->stamp = stamp;
  slot->page = page;
  slot->offset = offset;
  write_path(slot->text, path);
  __atomic_store_n(&slot->number, earlier_posts + 1, __ATOMIC_RELEASE);
}

/* The loader tells its auditor nothing of a dlopen that returns what is already loaded. */
void note_dlopen(const char* path, int flags) {
  (void)flags;
  post(BOARD_OPENING, 0, 0, 0, path);
}

__attribute__((constructor)) static void begin(void) { find_hooked_functions(); }
