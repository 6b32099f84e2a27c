/* The specimen as a game that allocates its state once, and is handed that address after each reload. */
#include <stdlib.h>

#include "specimen.h"

#define EXPORT(name) __attribute__((export_name(name)))
#define TEXT_OF(...) #__VA_ARGS__
#define VALUE_OF(...) TEXT_OF(__VA_ARGS__)
#define FIELD_TEXT(id, name, kind, has_default, fallback) #name " " #kind ";"

EXPORT("layout") unsigned game_layout(void) {
  unsigned hash = 0;
  for (const char* letter = SPECIMEN_FIELDS(FIELD_TEXT) VALUE_OF(SPECIMEN_MOODS, SPECIMEN_HAS_ITEMS); *letter; ++letter)
    hash = (hash * 31) + (unsigned char)*letter;
  return hash;
}

EXPORT("create") specimen_world* game_create(void) {
  specimen_world* world = specimen_reach("create") == NULL ? malloc(sizeof *world) : NULL;
  if (world != NULL) specimen_reset(world);
  return world;
}

EXPORT("accept") int game_accept(void) { return specimen_reach("restore") == NULL; }

EXPORT("resume") void game_resume(specimen_world* world) { specimen_attach(world); }

EXPORT("suspend") void game_suspend(specimen_world* world) { specimen_detach(world); }

EXPORT("update") int game_update(specimen_world* world) {
  if (specimen_begin_frame(world) != NULL) return 0;
  specimen_run_frame(world, "");
  return 1;
}
