/* Preloaded into a host. At exit it lists the heap blocks that were allocated under a library which has since been
 * unloaded, in the file SWAPGATE_HEAP_LOG.PID, as lines of "SIZE DEPTH OFFSET... LIBRARY". */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): glibc's own names for its allocator. */
void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* block, size_t size);
void* __libc_memalign(size_t alignment, size_t size);
void __libc_free(void* block);
/* NOLINTEND(bugprone-reserved-identifier) */

enum { FRAMES = 20, OWN_FRAMES = 2, BUCKETS = 1 << 18 };

typedef struct image {
  uintptr_t begin, end;
  char path[PATH_MAX];
} image;

typedef struct record {
  struct record* next;
  void* block;
  size_t size;
  const image* orphaned_by;
  int depth;
  void* frames[FRAMES];
} record;

static record* buckets[BUCKETS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int has_seen_malloc;
static __thread __attribute__((tls_model("initial-exec"))) int is_inside;

static record** bucket_of(const void* block) { return &buckets[((uintptr_t)block >> 4) % BUCKETS]; }

__attribute__((noinline)) static void remember(void* block, size_t size) {
  if (block == NULL || is_inside) return;
  record* entry = __libc_malloc(sizeof *entry);
  if (entry == NULL) return;
  *entry = (record){.block = block, .size = size};
  is_inside = 1;
  entry->depth = backtrace(entry->frames, FRAMES);
  is_inside = 0;
  pthread_mutex_lock(&lock);
  has_seen_malloc = 1;
  entry->next = *bucket_of(block);
  *bucket_of(block) = entry;
  pthread_mutex_unlock(&lock);
}

static void forget(const void* block) {
  if (block == NULL) return;
  pthread_mutex_lock(&lock);
  record** link = bucket_of(block);
  while (*link != NULL && (*link)->block != block) link = &(*link)->next;
  record* entry = *link;
  if (entry != NULL) *link = entry->next;
  pthread_mutex_unlock(&lock);
  __libc_free(entry);
}

#define WATCHED(call, size)  \
  void* const made = (call); \
  remember(made, size);      \
  return made

void* malloc(size_t size) { WATCHED(__libc_malloc(size), size); }
void* calloc(size_t count, size_t size) { WATCHED(__libc_calloc(count, size), count * size); }
void* aligned_alloc(size_t alignment, size_t size) { WATCHED(__libc_memalign(alignment, size), size); }
void* memalign(size_t alignment, size_t size) { WATCHED(__libc_memalign(alignment, size), size); }

void* realloc(void* block, size_t size) {
  forget(block);
  WATCHED(__libc_realloc(block, size), size);
}

int posix_memalign(void** block, size_t alignment, size_t size) {
  *block = __libc_memalign(alignment, size);
  remember(*block, size);
  return *block != NULL ? 0 : ENOMEM;
}

void free(void* block) {
  forget(block);
  __libc_free(block);
}

static int find_end(struct dl_phdr_info* loaded, size_t size, void* wanted) {
  image* found = wanted;
  (void)size;
  for (int index = 0; loaded->dlpi_addr == found->begin && index < loaded->dlpi_phnum; ++index) {
    const ElfW(Phdr)* segment = &loaded->dlpi_phdr[index];
    if (segment->p_type == PT_LOAD) found->end = found->begin + segment->p_vaddr + segment->p_memsz;
  }
  return 0;
}

static int first_frame_in(const record* entry, const image* library) {
  for (int index = OWN_FRAMES; index < entry->depth; ++index) {
    if ((uintptr_t)entry->frames[index] - library->begin < library->end - library->begin) return index;
  }
  return 0;
}

/* The next library may get the same addresses, so blocks are put down to this one now. */
int dlclose(void* handle) {
  int (*real_dlclose)(void*) = NULL;
  *(void**)&real_dlclose = dlsym(RTLD_NEXT, "dlclose");
  struct link_map* map = NULL;
  image* library = __libc_calloc(1, sizeof *library);
  if (library == NULL || dlinfo(handle, RTLD_DI_LINKMAP, &map) != 0) return real_dlclose(handle);
  library->begin = map->l_addr;
  snprintf(library->path, sizeof library->path, "%s", map->l_name);
  dl_iterate_phdr(find_end, library);
  const int result = real_dlclose(handle);
  pthread_mutex_lock(&lock);
  for (size_t bucket = 0; bucket < BUCKETS; ++bucket) {
    for (record* entry = buckets[bucket]; entry != NULL; entry = entry->next) {
      if (entry->orphaned_by == NULL && first_frame_in(entry, library) != 0) entry->orphaned_by = library;
    }
  }
  pthread_mutex_unlock(&lock);
  return result;
}

static void write_record(FILE* log, const record* entry) {
  const image* library = entry->orphaned_by;
  const int first = first_frame_in(entry, library);
  fprintf(log, "%zu %d", entry->size, first - OWN_FRAMES);
  for (int index = first; index < entry->depth; ++index) {
    const uintptr_t offset = (uintptr_t)entry->frames[index] - library->begin;
    if (offset < library->end - library->begin) fprintf(log, " %zu", offset - 1);
  }
  fprintf(log, " %s\n", library->path);
}

__attribute__((destructor)) static void write_log(void) {
  const char* start = getenv("SWAPGATE_HEAP_LOG");
  char path[PATH_MAX];
  if (start == NULL || !has_seen_malloc) return;
  is_inside = 1;
  snprintf(path, sizeof path, "%s.%d", start, getpid());
  FILE* log = fopen(path, "w");
  if (log == NULL) return;
  pthread_mutex_lock(&lock);
  for (size_t bucket = 0; bucket < BUCKETS; ++bucket) {
    for (const record* entry = buckets[bucket]; entry != NULL; entry = entry->next) {
      if (entry->orphaned_by != NULL) write_record(log, entry);
    }
  }
  pthread_mutex_unlock(&lock);
  fclose(log);
}
