/* The loader tells this of every image that comes and goes, whoever asks for it. It guards the ranges of those gone. */
#include <link.h>

#include "events.h"

static char** program_arguments;
static char** program_environment;
/* The loader's lock guards these. */
static int has_started;
static trace_reply pending[TRACE_GUARDS];
static unsigned pending_count;

__attribute__((constructor)) static void begin(int count, char** arguments, char** environment) {
  (void)count;
  program_arguments = arguments;
  program_environment = environment;
  find_monitor(environment);
}

unsigned la_version(unsigned version) {
  tell(TRACE_STARTED, 0, 0, 0);
  return version < LAV_CURRENT ? version : LAV_CURRENT;
}

unsigned la_objopen(struct link_map* image, Lmid_t name_space, uintptr_t* cookie) {
  (void)name_space;
  *cookie = has_started ? image->l_addr : 0;
  if (!has_started) {
    if (*image->l_name != '\0') make_room_for_tls(image->l_addr, program_arguments, program_environment);
    return 0;
  }
  tell(TRACE_LOADED, image->l_addr, (uint64_t)image->l_name, (uint64_t)image);
  return 0;
}

unsigned la_objclose(uintptr_t* cookie) {
  if (*cookie == 0) return 0;
  const trace_reply range = tell(TRACE_CLOSING, *cookie, 0, 0);
  if (range.second != 0 && pending_count < TRACE_GUARDS) pending[pending_count++] = range;
  return 0;
}

/* All are guarded before any is told of, which takes time in which another thread may map something. */
void la_activity(uintptr_t* cookie, unsigned flag) {
  (void)cookie;
  if (flag != LA_ACT_CONSISTENT) return;
  has_started = 1;
  int is_guarded[TRACE_GUARDS];
  for (unsigned index = 0; index < pending_count; ++index) is_guarded[index] = guard(pending[index]);
  for (unsigned index = 0; index < pending_count; ++index) tell_unloaded(pending[index], is_guarded[index]);
  pending_count = 0;
}
