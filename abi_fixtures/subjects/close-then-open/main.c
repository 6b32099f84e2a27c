/* The reloader that tutorials teach, with ordinary error checks. */
#include <dlfcn.h>
#include <stdio.h>

#include "game_api.h"
#include "swapgate_subject.h"

static struct {
  void* library;
  const struct game_api* api;
  struct game_state* state;
} game;

static void draw_text(const char* text) { puts(text); }

static void close_library(void) {
  if (game.api != NULL) game.api->unload(game.state);
  if (game.library != NULL) dlclose(game.library);
  game.api = NULL;
  game.library = NULL;
}

/* Each of these returns null, or why it failed. */
static const char* open_library(const char* path) {
  game.library = dlopen(path, RTLD_NOW);
  if (game.library == NULL) return dlerror();
  const struct game_api* api = dlsym(game.library, "GAME_API");
  if (api == NULL) return "the library has no GAME_API";
  if (game.state == NULL) game.state = api->init();
  if (game.state == NULL) return "init failed";
  if (api->reload(game.state) != 0) return "the game's reload failed";
  game.api = api;
  return NULL;
}

static const char* reload(const char* path) {
  close_library();
  return open_library(path);
}

static const char* step(void) {
  static const struct platform platform = {draw_text};
  if (game.api == NULL) return "no game is loaded";
  return game.api->step(game.state, &platform) == 0 ? NULL : "the game's step failed";
}

static void stop(void) {
  if (game.api != NULL) {
    game.api->unload(game.state);
    game.api->finalize(game.state);
    game.state = NULL;
    game.api = NULL;
  }
  close_library();
}

int main(void) { return swg_serve(&(swg_subject){.load = reload, .reload = reload, .step = step, .stop = stop}); }
