/* The loader tells this of every image that comes and goes, whoever asks for it. It guards the ranges of those gone. */
#define _GNU_SOURCE
#include <link.h>
#include <sys/mman.h>

#include "link.h"

typedef struct leaving {
  uint64_t base;
  trace_reply range;
} leaving;

/* The loader's lock guards all of these. */
static int has_started;
static leaving pending[TRACE_GUARDS];
static unsigned pending_count;
static trace_reply guards[TRACE_GUARDS];
static unsigned guards_made;

__attribute__((constructor)) static void begin(int count, char** arguments, char** environment) {
  (void)count, (void)arguments;
  find_monitor(environment);
}

unsigned la_version(unsigned version) {
  tell(TRACE_STARTED, 0, 0, 0);
  return version < LAV_CURRENT ? version : LAV_CURRENT;
}

unsigned la_objopen(struct link_map* image, Lmid_t name_space, uintptr_t* cookie) {
  (void)name_space;
  *cookie = has_started ? image->l_addr : 0;
  if (has_started) tell(TRACE_LOADED, image->l_addr, (uint64_t)image->l_name, 0);
  return 0;
}

unsigned la_objclose(uintptr_t* cookie) {
  if (*cookie == 0) return 0;
  const leaving image = {*cookie, tell(TRACE_CLOSING, *cookie, 0, 0)};
  if (image.range.second != 0 && pending_count < TRACE_GUARDS) pending[pending_count++] = image;
  return 0;
}

/* At exit the images stay mapped, so this fails. */
static int guard(trace_reply range) {
  const long flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
  if (system_call(SYS_mmap, (long)range.first, (long)(range.second - range.first), PROT_NONE, flags, -1) !=
      (long)range.first)
    return 0;
  trace_reply* oldest = &guards[guards_made++ % TRACE_GUARDS];
  if (oldest->second != 0)
    system_call(SYS_munmap, (long)oldest->first, (long)(oldest->second - oldest->first), 0, 0, 0);
  *oldest = range;
  return 1;
}

void la_activity(uintptr_t* cookie, unsigned flag) {
  (void)cookie;
  if (flag != LA_ACT_CONSISTENT) return;
  has_started = 1;
  for (unsigned index = 0; index < pending_count; ++index)
    pending[index].range.second = (uint64_t)guard(pending[index].range);
  for (unsigned index = 0; index < pending_count; ++index)
    tell(TRACE_UNLOADED, pending[index].base, pending[index].range.second, 0);
  pending_count = 0;
}
