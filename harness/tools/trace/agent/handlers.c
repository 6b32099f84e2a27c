/* Preloaded. It writes down the handlers for exit and fork that would outlast their code. glibc removes a handler when
 * the library that is named as its owner is unloaded, and its own lists are scrambled and not exported. */
#include <link.h>

#include "preload.h"

struct addresses {
  uint64_t handler, owner;
};

static int image_contains(const struct dl_phdr_info* image, uint64_t address) {
  for (unsigned index = 0; index < image->dlpi_phnum; ++index) {
    const ElfW(Phdr)* segment = &image->dlpi_phdr[index];
    if (segment->p_type == PT_LOAD && address - (image->dlpi_addr + segment->p_vaddr) < segment->p_memsz) return 1;
  }
  return 0;
}

static int contains_both(struct dl_phdr_info* image, size_t size, void* sought) {
  (void)size;
  const struct addresses* addresses = sought;
  return image_contains(image, addresses->handler) && image_contains(image, addresses->owner);
}

static void note_handler(enum trace_entry_kind kind, const void* handler, const void* owner) {
  struct addresses addresses = {(uint64_t)handler, (uint64_t)owner};
  if (has_opened && handler != NULL && dl_iterate_phdr(contains_both, &addresses) == 0)
    write_down(kind, addresses.owner, handler);
}

/* NOLINTBEGIN(bugprone-reserved-identifier) */
EXPORTED int __cxa_atexit(void (*handler)(void*), void* argument, void* owner) {
  note_handler(TRACE_ENTRY_EXIT_HANDLER, (const void*)handler, owner);
  return next()->__cxa_atexit(handler, argument, owner);
}

EXPORTED int __register_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void), void* owner) {
  note_handler(TRACE_ENTRY_FORK_HANDLER, (const void*)before, owner);
  note_handler(TRACE_ENTRY_FORK_HANDLER, (const void*)in_parent, owner);
  note_handler(TRACE_ENTRY_FORK_HANDLER, (const void*)in_child, owner);
  return next()->__register_atfork(before, in_parent, in_child, owner);
}

EXPORTED void __cxa_finalize(void* owner) {
  next()->__cxa_finalize(owner);
  while (strike(TRACE_ENTRY_EXIT_HANDLER, (uint64_t)owner) != 0) continue;
  while (strike(TRACE_ENTRY_FORK_HANDLER, (uint64_t)owner) != 0) continue;
}
/* NOLINTEND(bugprone-reserved-identifier) */

EXPORTED int on_exit(void (*handler)(int, void*), void* argument) {
  note_handler(TRACE_ENTRY_EXIT_HANDLER, (const void*)handler, NULL);
  return next()->on_exit(handler, argument);
}

/* Each library normally has its own copy of this. A weak reference gets glibc's, which names no owner. */
EXPORTED int pthread_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
  return __register_atfork(before, in_parent, in_child, NULL);
}
