/* Presents Swapgate's test game, the specimen, under your module ABI. */
#include "game.h"
#include "specimen.h"

#define TEXT_OF(...) #__VA_ARGS__
#define VALUE_OF(...) TEXT_OF(__VA_ARGS__)
#define FIELD_TEXT(id, name, kind, has_default, fallback) #name " " #kind ";"

static const char layout[] = SPECIMEN_FIELDS(FIELD_TEXT) VALUE_OF(SPECIMEN_MOODS, SPECIMEN_HAS_ITEMS);

static int accepts(const void* state) {
  (void)state;
  return specimen_reach("restore") != NULL;
}

static void enter(void* state, int is_fresh) {
  if (is_fresh) specimen_reset(state);
  specimen_attach(state);
}

static void leave(void* state) {
  specimen_detach(state);
  specimen_reach("destroy");
}

static int update(void* state) {
  if (specimen_begin_frame(state) != NULL) return -1;
  specimen_run_frame(state, "");
  return 0;
}

const struct game GAME = {layout, SPECIMEN_WORLD_BYTES, accepts, enter, leave, update};
