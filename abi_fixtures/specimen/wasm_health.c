/* What only a module can see of its linear memory: whether its statics and its heap are still its own. */
#include <stdlib.h>
#include <string.h>

#include "platform.h"
#include "wasm_instance.h"

SPECIMEN_GLOBAL(own_image);
SPECIMEN_GLOBAL(own_generation);
SPECIMEN_GLOBAL(own_stamp_digest); /* 0 if the module came without its data. */

/* Never 0. The stamp stands for all constants, since no two generations have the same. */
static uint32_t digest_of_stamp(void) {
  const volatile unsigned char* stamp = specimen_image();
  uint32_t digest = 2166136261U;
  for (size_t index = 0; index < SPECIMEN_STAMP_BYTES; ++index) digest = (digest ^ stamp[index]) * 16777619U;
  return digest | 1U;
}

/* A file that is cut just before its data is still a valid module. */
static int has_data(void) {
  const volatile char* stamp = specimen_image();
  return stamp[0] == 'S' && stamp[8] == '-' && stamp[14] == ':';
}

/* The linker leaves the lowest addresses unused, and so a mark there outlasts the next module's data segments. */
static int is_memory_used(void) {
  const uint64_t mark = 0x6e656d6963657073U;
  volatile uint64_t* volatile place = (uint64_t*)8;
  if ((uintptr_t)specimen_image() < 1024) return 0;
  const int was_marked = *place == mark;
  *place = mark;
  return was_marked;
}

/* The harness makes this the module's start function. In a module that it may not change, the first call starts it. */
SPECIMEN_EXPORT("specimen_start") void specimen_start(void) {
  if (own_image != 0) return;
  if (!has_data()) {
    own_image = swapgate_loaded(0);
    return;
  }
  own_stamp_digest = digest_of_stamp();
  own_image = UINT32_MAX; /* Until it has a number, for which it must read its stamp. */
  specimen_on_load();
}

void specimen_witness_load(void) {
  own_generation = specimen_generation();
  own_image = swapgate_loaded(own_generation);
  if (is_memory_used()) specimen_witness(0, "overlaid", "%s", "");
}

uint32_t specimen_image_number(void) { return own_image; }

/* It cannot go on with another module's literals, for what it witnessed would be noise. */
void specimen_check_statics(void) {
  specimen_start();
  if (digest_of_stamp() == own_stamp_digest) return;
  swapgate_statics_overwritten(own_generation, own_image);
  __builtin_trap();
}

static const char kept_text[32] = "what the state keeps";

static int holds_kept_text(const void* address) {
  return address != NULL && (uint64_t)(uintptr_t)address + sizeof kept_text <= specimen_memory_bytes() &&
         memcmp(address, kept_text, sizeof kept_text) == 0;
}

const void* specimen_literal_for(const void* kept) { return holds_kept_text(kept) ? kept : kept_text; }

const void* specimen_block_for(const void* kept) {
  if (kept != NULL) return holds_kept_text(kept) ? kept : NULL;
  void* block = malloc(sizeof kept_text);
  return block != NULL ? memcpy(block, kept_text, sizeof kept_text) : NULL;
}

#ifdef SPECIMEN_TRAIT_ALLOCATES

/* Together they are larger than any move of the heap's beginning. */
enum { SCRATCH_BLOCKS = 128, SCRATCH_BYTES = 2048 };

static int overlaps(const void* block, const void* other, size_t size) {
  return (uintptr_t)block < (uintptr_t)other + size && (uintptr_t)other < (uintptr_t)block + SCRATCH_BYTES;
}

static int is_part_of_state(const void* block, const specimen_world* world) {
#if SPECIMEN_HAS_POINTER
  if (holds_kept_text(world->kept) && overlaps(block, world->kept, sizeof kept_text)) return 1;
#endif
  return overlaps(block, world, sizeof *world);
}

/* Scratch memory for one frame. A game would go on to write to it. */
void specimen_use_heap(const specimen_world* world) {
  void* volatile blocks[SCRATCH_BLOCKS];
  for (int index = 0; index < SCRATCH_BLOCKS; ++index) {
    blocks[index] = malloc(SCRATCH_BYTES);
    if (blocks[index] == NULL) {
      specimen_witness(0, "fault-missed", "%s", "");
    } else if (is_part_of_state(blocks[index], world)) {
      specimen_witness(0, "overwritten", "%s", "heap");
      __builtin_trap();
    }
  }
  for (int index = 0; index < SCRATCH_BLOCKS; ++index) free(blocks[index]);
}

#else

void specimen_use_heap(const specimen_world* world) { (void)world; }

#endif

/* The engine's own memory comes and goes with its collector, but a linear memory only grows. */
size_t specimen_heap_bytes(void) { return (size_t)specimen_memory_bytes(); }

int specimen_thread_keys(void) { return 0; }

void specimen_try_stdio(void) {}
