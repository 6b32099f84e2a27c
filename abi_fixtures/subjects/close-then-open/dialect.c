/* The specimen as a game whose state is one heap struct that outlives its code. */
#include <stdlib.h>

#include "game_api.h"
#include "specimen.h"

struct game_state {
  specimen_world world;
};

static struct game_state* init(void) {
  if (specimen_reach("create") != NULL) return NULL;
  struct game_state* state = calloc(1, SPECIMEN_WORLD_BYTES);
  if (state != NULL) specimen_reset(&state->world);
  return state;
}

static void finalize(struct game_state* state) { free(state); }

static int reload(struct game_state* state) {
  if (specimen_reach("restore") != NULL) return -1;
  specimen_attach(&state->world);
  return 0;
}

static void unload(struct game_state* state) {
  specimen_detach(&state->world);
  specimen_reach("destroy");
}

static int step(struct game_state* state, const struct platform* platform) {
  if (specimen_begin_frame(&state->world) != NULL) return -1;
  specimen_run_frame(&state->world, "");
  platform->draw_text("frame");
  return 0;
}

const struct game_api GAME_API = {init, finalize, reload, unload, step};
