#include "preload.h"

struct originals originals;

#define FIND(function) *(void**)&originals.function = dlsym(RTLD_NEXT, #function);

void find_originals(void) {
  WRAPPED(FIND)
  find_hooked_functions();
  originals.is_glibc_heap = (void*)originals.malloc == dlsym(RTLD_NEXT, "__libc_malloc");
  originals.are_found = 1;
}
