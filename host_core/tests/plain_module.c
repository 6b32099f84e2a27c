/* A game in plain C. Each frame reports its score, and the health of the unit that the first one follows. */
#include <signal.h>
#include <stdlib.h>

#ifdef FAILS_IN_FRAME
#define swg_module_entry usual_entry
#endif
#include "swapgate/module.h"

#ifndef POINTS
#define POINTS 1
#endif
#if defined RENAMED || defined RENAME_DECLARED
#define score points
#endif

typedef struct scoreboard {
  void (*post)(void* host, int score, int health);
} scoreboard;

typedef enum mood {
#ifdef EDITED
  ASLEEP,
#endif
  CALM,
  ANGRY
} mood;

typedef struct {
#ifdef EDITED
  float z;
#endif
  float x, y;
} point;

typedef struct unit {
  const struct unit* follows;
  int health;
} unit;

typedef struct game {
#ifdef EDITED
  double bonus;
#endif
  int score;
  mood temper;
  point place;
  unit units[2];
  const scoreboard* board;
  void* scratch;
} game;

SWG_STRUCT(unit, SWG_FIELDS(SWG_POINTER_FIELD(unit, follows, unit)));
#if defined FORGETFUL
SWG_STRUCT(game);
#elif defined RENAME_DECLARED
SWG_STRUCT(game, SWG_FIELDS(SWG_ARRAY_FIELD(game, units, unit), SWG_TRANSIENT_FIELD(game, scratch)),
           SWG_CHANGES(SWG_RENAMED_FIELD(game, "score", points)));
#else
SWG_STRUCT(game, SWG_FIELDS(SWG_ARRAY_FIELD(game, units, unit), SWG_TRANSIENT_FIELD(game, scratch)));
#endif

static void init(game* self) {
  self->temper = CALM;
  self->units[0].follows = &self->units[0];
}

static void ignore(int number) { (void)number; }

static swg_status start(game* self, const swg_services* services, swg_reason* reason) {
#ifdef REFUSES_TO_START
  if (services->occasion(services->host) == SWG_FIRST_START) return swg_fail(reason, "planted error");
#endif
#ifdef CRASHES
  abort();
#endif
  if (POINTS == 0) signal(SIGFPE, ignore); /* That keeps its image loaded. */
  self->scratch = services->allocate(services->host, 1);
  self->board = swg_find_table(services, "scoreboard", sizeof(scoreboard));
  if (self->board == NULL) return swg_fail(reason, "no scoreboard");
  self->board->post(services->host, -1, -1);
  return SWG_OK;
}

static void frame(game* self, const swg_services* services, const swg_frame* time) {
  if (time->number == 1) {
    self->temper = ANGRY;
    self->place.y = 2;
    self->units[0].follows = &self->units[1];
  }
  ++self->units[1].health;
  if (self->temper == ANGRY && self->place.y == 2) self->score += POINTS;
  self->board->post(services->host, self->score, self->units[0].follows->health);
}

static void finish(game* self, const swg_services* services) { services->release(services->host, self->scratch); }

SWG_MODULE(game, "tests", 0, .init = init, .start = start, .frame = frame, .finish = finish);

#ifdef FAILS_IN_FRAME
#undef swg_module_entry

static swg_status fail_in_frame(void* instance, const swg_frame* time, swg_reason* reason) {
  swg_run_frame(instance, time, reason);
  return swg_fail(reason, "planted error");
}

swg_status swg_module_entry(swg_module* table, swg_reason* reason) {
  const swg_status status = usual_entry(table, reason);
  table->frame = fail_in_frame;
  return status;
}
#endif
