/* The specimen as an ordinary program's code. It knows nothing of reloads, and its state is a static. */
#include "specimen.h"

static specimen_world patched_world;

void game_start(void) {
  specimen_reset(&patched_world);
  specimen_attach(&patched_world);
}

int game_update(void) {
  if (specimen_begin_frame(&patched_world) != NULL) return -1;
  specimen_run_frame(&patched_world, "");
  return 0;
}

void game_stop(void) { specimen_detach(&patched_world); }
