/* The classic reload bug: the state points into the image. The pointer is witnessed and not followed, so that the
 * verdict does not depend on what happens to lie there now. */
#include <inttypes.h>
#include <stdio.h>

#include "platform.h"

#if SPECIMEN_HAS_POINTER

#ifdef SPECIMEN_WASM
#define TARGET_literal specimen_literal_for(world->kept)
#define TARGET_block specimen_block_for(world->kept)
#else
__attribute__((unused)) static const char kept_literal[] = "a string literal";
#define TARGET_literal kept_literal
#endif
#define TARGET_function (const void*)(uintptr_t)specimen_generation
#define TARGET_vtable specimen_vtable()
#define TARGET_OF(kind) TARGET_##kind
#define TARGET(kind) TARGET_OF(kind)

void specimen_use_pointer(specimen_world* world, char* words, size_t room) {
  if (world->kept == NULL) world->kept = TARGET(SPECIMEN_POINTER);
  const int is_own = world->kept == (const void*)TARGET(SPECIMEN_POINTER);
  unsigned reaches = is_own ? specimen_generation() : 0;
#ifdef SPECIMEN_PATCHED
  /* A patcher unloads nothing, and must send a call of the old function to the new one. */
  if ((const void*)TARGET(SPECIMEN_POINTER) == TARGET_function)
    reaches = ((unsigned (*)(void))(uintptr_t)world->kept)();
#endif
  snprintf(words, room, " kept=%" PRIuPTR " kept_reaches=%u", (uintptr_t)world->kept, reaches);
}

#else

void specimen_use_pointer(specimen_world* world, char* words, size_t room) {
  (void)world;
  snprintf(words, room, "%s", "");
}

#endif
