/* The array that makes a state large. Every word changes in each frame, and no two are equal. */
#include "specimen.h"

#if SPECIMEN_BULK_BYTES > 0

static uint64_t bulk_word(uint64_t frame, size_t index) {
  return ((index + 1) * 0x9e3779b97f4a7c15U) + (frame * 0xbf58476d1ce4e5b9U);
}

void specimen_fill_bulk(specimen_world* world) {
  for (size_t index = 0; index < SPECIMEN_BULK_BYTES / 8; ++index) world->bulk[index] = bulk_word(world->frame, index);
}

size_t specimen_intact_bulk(const specimen_world* world) {
  size_t index = 0;
  while (index < SPECIMEN_BULK_BYTES / 8 && world->bulk[index] == bulk_word(world->frame, index)) ++index;
  return index * 8;
}

#else

void specimen_fill_bulk(specimen_world* world) { (void)world; }

size_t specimen_intact_bulk(const specimen_world* world) {
  (void)world;
  return 0;
}

#endif
