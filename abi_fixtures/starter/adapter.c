/* Puts a reloader behind Swapgate's protocol. Replace the bodies with calls into your engine. */
#include <dlfcn.h>

#include "game.h"
#include "swapgate_subject.h"

static void* library;
static const struct game* game;
static _Alignas(16) char state[GAME_STATE_BYTES];

static void stop(void) {
  if (game == NULL) return;
  game->leave(state);
  dlclose(library);
  game = NULL;
}

/* Each generation has a path of its own, so the new one can be opened before the old one is given up. */
static const char* load(const char* path) {
  void* next_library = dlopen(path, RTLD_NOW);
  if (next_library == NULL) return dlerror();
  const struct game* next = dlsym(next_library, "GAME");
  if (next == NULL || next->accepts() != 0) {
    dlclose(next_library);
    return next == NULL ? "the library has no GAME" : "the game declined";
  }
  const int is_fresh = game == NULL;
  stop();
  library = next_library;
  game = next;
  game->enter(state, is_fresh);
  return NULL;
}

static const char* step(void) { return game != NULL && game->update(state) == 0 ? NULL : "no frame could run"; }

int main(void) { return swg_serve(&(swg_subject){.load = load, .reload = load, .step = step, .stop = stop}); }
