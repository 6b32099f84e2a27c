/* Presents Swapgate's test game, the specimen, under the ABI of game.h. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "game.h"
#include "specimen.h"

#define TEXT_OF(...) #__VA_ARGS__
#define VALUE_OF(...) TEXT_OF(__VA_ARGS__)

static specimen_world* game;

int game_create(void) {
  game = specimen_reach("create") == NULL ? malloc(sizeof *game) : NULL;
  if (game != NULL) specimen_reset(game);
  return game == NULL;
}

/* An enum's numbers are part of its type. */
static void list_field(void* unused, const specimen_field* field) {
  (void)unused;
  if (strcmp(field->kind, "pointer") == 0) return;
  char name[64];
  snprintf(name, sizeof name, "%d.%s", field->object, field->name);
  const int is_mood = strcmp(field->kind, "mood") == 0;
  game_field(name, is_mood ? "mood " VALUE_OF(SPECIMEN_MOODS) : field->kind, field->address, field->size);
}

int game_list_fields(void) {
  const int is_leaving = game->instance != 0;
  if (is_leaving && specimen_reach("checkpoint") != NULL) return 1;
  specimen_visit(game, list_field, NULL);
  return 0;
}

int game_accept(void) { return specimen_reach("restore") != NULL; }

void game_start(void) { specimen_attach(game); }

int game_frame(void) {
  if (specimen_begin_frame(game) != NULL) return 1;
  specimen_run_frame(game, "");
  return 0;
}

void game_stop(void) {
  specimen_detach(game);
  specimen_reach("destroy");
}
