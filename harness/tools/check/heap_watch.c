/* Preloaded into a host. At exit it lists the heap blocks that were allocated under a library which has since been
 * unloaded, in the file SWAPGATE_HEAP_LOG.PID, as lines of "SIZE DEPTH OFFSET... LIBRARY". It passes each call
 * on to the allocator that the host would have used, so that any in a shared library will do. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <limits.h>
#include <link.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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
static int has_seen_free;
static __thread __attribute__((tls_model("initial-exec"))) int is_inside;
/* The next allocation of this thread is a part of one that is watched already, as when operator new calls malloc. */
static __thread __attribute__((tls_model("initial-exec"))) int is_nested;

/* Sets `next` to the definition that this one hides, or to null. */
#define FIND_NEXT(symbol, result, parameters)                  \
  static void* known;                                          \
  result(*next) parameters = NULL;                             \
  *(void**)&next = __atomic_load_n(&known, __ATOMIC_RELAXED);  \
  if (next == NULL) *(void**)&next = dlsym(RTLD_NEXT, symbol); \
  __atomic_store_n(&known, *(void**)&next, __ATOMIC_RELAXED)

static void* unwatched_calloc(size_t count, size_t size) {
  FIND_NEXT("calloc", void*, (size_t, size_t));
  return next(count, size);
}

static void unwatched_free(void* block) {
  FIND_NEXT("free", void, (void*));
  next(block);
}

static record** bucket_of(const void* block) { return &buckets[((uintptr_t)block >> 4) % BUCKETS]; }

static void forget(const void* block) {
  if (block == NULL || is_inside) return;
  pthread_mutex_lock(&lock);
  record** link = bucket_of(block);
  while (*link != NULL && (*link)->block != block) link = &(*link)->next;
  record* entry = *link;
  if (entry != NULL) *link = entry->next;
  pthread_mutex_unlock(&lock);
  if (entry != NULL) unwatched_free(entry);
}

__attribute__((noinline)) static void remember(void* block, size_t size) {
  if (block == NULL || is_inside) return;
  forget(block); /* Its last owner may have freed it with a function of the allocator's own. */
  is_inside = 1;
  record* entry = unwatched_calloc(1, sizeof *entry);
  if (entry != NULL) {
    *entry = (record){.block = block, .size = size};
    entry->depth = backtrace(entry->frames, FRAMES);
    pthread_mutex_lock(&lock);
    entry->next = *bucket_of(block);
    *bucket_of(block) = entry;
    pthread_mutex_unlock(&lock);
  }
  is_inside = 0;
}

/* A call that throws has used up `is_nested` by then, since an exception is allocated too. */
#define WATCHED(call, size, may_nest) \
  const int was_nested = is_nested;   \
  is_nested = may_nest;               \
  void* const made = (call);          \
  is_nested = 0;                      \
  if (!was_nested) remember(made, size)

#define ALLOCATES(name, result, parameters, arguments, size, may_nest) \
  result name parameters {                                             \
    FIND_NEXT(#name, result, parameters);                              \
    WATCHED(next arguments, size, may_nest);                           \
    return made;                                                       \
  }

ALLOCATES(malloc, void*, (size_t size), (size), size, 0)
ALLOCATES(calloc, void*, (size_t count, size_t size), (count, size), count* size, 0)
ALLOCATES(aligned_alloc, void*, (size_t alignment, size_t size), (alignment, size), size, 0)
ALLOCATES(memalign, void*, (size_t alignment, size_t size), (alignment, size), size, 0)
ALLOCATES(valloc, void*, (size_t size), (size), size, 0)
/* mimalloc has these two itself. */
ALLOCATES(strdup, char*, (const char* text), (text), strlen(text) + 1, 1)
ALLOCATES(strndup, char*, (const char* text, size_t size), (text, size), strnlen(text, size) + 1, 1)

void* realloc(void* block, size_t size) {
  FIND_NEXT("realloc", void*, (void*, size_t));
  forget(block);
  WATCHED(next(block, size), size, 0);
  return made;
}

void* reallocarray(void* block, size_t count, size_t size) {
  FIND_NEXT("reallocarray", void*, (void*, size_t, size_t));
  forget(block);
  WATCHED(next(block, count, size), count * size, 1);
  return made;
}

int posix_memalign(void** block, size_t alignment, size_t size) {
  FIND_NEXT("posix_memalign", int, (void**, size_t, size_t));
  int error = 0;
  WATCHED((error = next(block, alignment, size)) == 0 ? *block : NULL, size, 0);
  return error;
}

void free(void* block) {
  __atomic_store_n(&has_seen_free, 1, __ATOMIC_RELAXED);
  forget(block);
  unwatched_free(block);
}

/* Other allocators define operator new and delete themselves, and do not go through malloc. The further arguments are
 * each a word, and a function that takes fewer ignores them. A host with a static C++ library has no next one. */
#define NEW(name, symbol, alignment)                                                        \
  void* name(size_t size, size_t second, size_t third) __asm__(symbol);                     \
  void* name(size_t size, size_t second, size_t third) {                                    \
    FIND_NEXT(symbol, void*, (size_t, size_t, size_t));                                     \
    WATCHED(next != NULL ? next(size, second, third) : memalign(alignment, size), size, 1); \
    return made;                                                                            \
  }

#define DELETE(name, symbol)                                           \
  void name(void* block, size_t second, size_t third) __asm__(symbol); \
  void name(void* block, size_t second, size_t third) {                \
    FIND_NEXT(symbol, void, (void*, size_t, size_t));                  \
    forget(block);                                                     \
    next != NULL ? next(block, second, third) : unwatched_free(block); \
  }

#define OPERATORS(name, new_symbol, delete_symbol)                                     \
  NEW(new_##name, new_symbol "m", 16)                                                  \
  NEW(new_nothrow_##name, new_symbol "mRKSt9nothrow_t", 16)                            \
  NEW(new_aligned_##name, new_symbol "mSt11align_val_t", second)                       \
  NEW(new_aligned_nothrow_##name, new_symbol "mSt11align_val_tRKSt9nothrow_t", second) \
  DELETE(delete_##name, delete_symbol "Pv")                                            \
  DELETE(delete_sized_##name, delete_symbol "Pvm")                                     \
  DELETE(delete_nothrow_##name, delete_symbol "PvRKSt9nothrow_t")                      \
  DELETE(delete_aligned_##name, delete_symbol "PvSt11align_val_t")                     \
  DELETE(delete_sized_aligned_##name, delete_symbol "PvmSt11align_val_t")              \
  DELETE(delete_aligned_nothrow_##name, delete_symbol "PvSt11align_val_tRKSt9nothrow_t")

OPERATORS(object, "_Znw", "_Zdl")
OPERATORS(array, "_Zna", "_Zda")

/* Whether calls of that function come here. A definition in the program's own file goes before this one. */
static int is_watched(const char* symbol) {
  Dl_info own;
  Dl_info used;
  return dladdr(buckets, &own) != 0 && dladdr(dlsym(RTLD_DEFAULT, symbol), &used) != 0 &&
         own.dli_fbase == used.dli_fbase;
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
  image* library = unwatched_calloc(1, sizeof *library);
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
  if (start == NULL || !__atomic_load_n(&has_seen_free, __ATOMIC_RELAXED)) return;
  is_inside = 1;
  snprintf(path, sizeof path, "%s.%d", start, getpid());
  FILE* log = fopen(path, "w");
  if (log == NULL) return;
  if (!is_watched("_Znwm")) fputs("own new\n", log);
  pthread_mutex_lock(&lock);
  for (size_t bucket = 0; bucket < BUCKETS; ++bucket) {
    for (const record* entry = buckets[bucket]; entry != NULL; entry = entry->next) {
      if (entry->orphaned_by != NULL) write_record(log, entry);
    }
  }
  pthread_mutex_unlock(&lock);
  fclose(log);
}
