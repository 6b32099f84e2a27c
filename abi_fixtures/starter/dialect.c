/* Presents Swapgate's test game, the specimen, under your module ABI. */
#include "game.h"
#include "specimen.h"

_Static_assert(GAME_STATE_BYTES - SPECIMEN_WORLD_BYTES >= 0, "the block must hold any generation's world");

static int accepts(void) { return specimen_reach("restore") != NULL; }

static void enter(void* state, int is_fresh) {
  if (is_fresh) specimen_reset(state);
  specimen_attach(state);
}

static void leave(void* state) { specimen_detach(state); }

static int update(void* state) {
  if (specimen_begin_frame(state) != NULL) return -1;
  specimen_run_frame(state, "");
  return 0;
}

const struct game GAME = {accepts, enter, leave, update};
