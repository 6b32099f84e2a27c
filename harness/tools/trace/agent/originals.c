#include "preload.h"

struct originals originals;

#define FIND(function) originals.function = (__typeof__(&function))dlsym(RTLD_NEXT, #function);

/* mimalloc and tcmalloc also export glibc's private names for malloc, so only the image tells whose it is. */
static int is_in_glibc(void* function) {
  Dl_info its;
  Dl_info glibcs;
  return dladdr(function, &its) != 0 && dladdr(dlsym(RTLD_NEXT, "gnu_get_libc_version"), &glibcs) != 0 &&
         its.dli_fbase == glibcs.dli_fbase;
}

void find_originals(void) {
  WRAPPED(FIND)
  /* Before glibc 2.36, RTLD_NEXT finds the oldest version, and these have another type of timer there. */
  originals.timer_create = (__typeof__(&timer_create))dlvsym(RTLD_NEXT, "timer_create", "GLIBC_2.3.3");
  originals.timer_delete = (__typeof__(&timer_delete))dlvsym(RTLD_NEXT, "timer_delete", "GLIBC_2.3.3");
  find_hooked_functions();
  originals.is_glibc_heap = is_in_glibc((void*)originals.malloc);
  originals.are_found = 1;
}
