/* Preloaded. It sees a handle that is used after its close, and the lookups that an old generation may answer. */
#include <link.h>

#include "events.h"
#include "preload.h"

enum { LOOKUP_COUNTS = 1021 };

/* The latest of some kind. */
struct handles {
  void* each[TRACE_GUARDS];
  unsigned count;
};
static struct handles retired;
static struct handles staying;

static int has_opened_globally;
static uint64_t opens;
/* Since the last dlopen, by a hash of the name. Threads may race for a count, which does no harm. */
static struct lookup_count {
  uint64_t hash, open, count;
} lookup_counts[LOOKUP_COUNTS];

/* Returns the one that it displaces. */
static void* put_among(struct handles* handles, void* handle) {
  const unsigned index = __atomic_fetch_add(&handles->count, 1, __ATOMIC_RELAXED) % TRACE_GUARDS;
  return __atomic_exchange_n(&handles->each[index], handle, __ATOMIC_RELAXED);
}

static int is_among(const struct handles* handles, const void* handle) {
  for (unsigned index = 0; handle != NULL && index < TRACE_GUARDS; ++index) {
    if (__atomic_load_n(&handles->each[index], __ATOMIC_RELAXED) == handle) return 1;
  }
  return 0;
}

void note_scope(int flags) {
  ++opens;
  if ((flags & RTLD_GLOBAL) != 0) has_opened_globally = 1;
}

void note_staying(void* handle) { put_among(&staying, handle); }

void* retire_handle(void* handle) {
  closing_handle = NULL;
  return put_among(&retired, handle);
}

int refuse_if_retired(const char* call, const void* handle) {
  if (!is_among(&retired, handle)) return 0;
  tell(TRACE_STALE_HANDLE, (uint64_t)call, (uint64_t)handle, 0);
  return 1;
}

/* A program may look a name up for each call, so only the first, second, fourth and so on are told of. */
static int is_worth_telling(const void* handle, const char* name) {
  uint64_t hash = (uint64_t)handle;
  for (; *name != '\0'; ++name) hash = (hash * 131) + (unsigned char)*name;
  struct lookup_count* known = &lookup_counts[hash % LOOKUP_COUNTS];
  if (known->hash != hash || known->open != opens) *known = (struct lookup_count){hash, opens, 0};
  const uint64_t count = ++known->count;
  return (count & (count - 1)) == 0;
}

static void* find_nothing(void) { return NULL; }

/* The handle that dlopen gives for a null path is the program's. */
__attribute__((used)) static void* before_dlsym(void* handle, const char* name) {
  static void* real_dlsym;
  if (real_dlsym == NULL) real_dlsym = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
  if (refuse_if_retired("dlsym", handle)) return (void*)find_nothing;
  const int is_global = handle == RTLD_DEFAULT || handle == _r_debug.r_map;
  if ((is_global ? has_opened_globally : is_among(&staying, handle)) && is_worth_telling(handle, name))
    tell(TRACE_LOOKING_UP, is_global ? 0 : (uint64_t)handle, (uint64_t)name, 0);
  return real_dlsym;
}

/* The loader takes the scope of RTLD_NEXT and RTLD_DEFAULT from the return address. */
JUMPING_WRAPPER(dlsym, before_dlsym);
