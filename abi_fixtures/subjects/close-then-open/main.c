/* The reloader that tutorials teach, with ordinary error checks, behind the subject protocol. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "game_api.h"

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

static const char* run_frames(long count) {
  static const struct platform platform = {draw_text};
  if (game.api == NULL) return "no game is loaded";
  for (; count > 0; --count) {
    if (game.api->step(game.state, &platform) != 0) return "the game's step failed";
  }
  return NULL;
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

int main(void) {
  const int channel = 3;
  FILE* requests = fdopen(channel, "r");
  if (requests == NULL) return 2;
  dprintf(channel, "* hello 1\n");
  char line[8192];
  while (fgets(line, sizeof line, requests) != NULL) {
    const char* tag = strtok(line, " ");
    const char* verb = strtok(NULL, " \n");
    const char* argument = strtok(NULL, "\n");
    const char* failure = NULL;
    if (strcmp(verb, "stop") == 0) {
      stop();
    } else if (strcmp(verb, "step") == 0) {
      failure = run_frames(strtol(argument, NULL, 10));
    } else {
      close_library();
      failure = open_library(argument);
    }
    if (failure == NULL) dprintf(channel, "%s ok\n", tag);
    if (failure != NULL) dprintf(channel, "%s refused %s %s\n", tag, verb, failure);
  }
  return fclose(requests);
}
