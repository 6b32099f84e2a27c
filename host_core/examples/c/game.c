/* Runners in a lane, and a marker over the one in front. Edit it while it runs, and save. */
#include "sdk.h"
#include "swapgate/module.h"

enum { RUNNER_COUNT = 3 };

typedef struct runner {
  float distance;
  float speed;
} runner;

typedef struct race {
  runner runners[RUNNER_COUNT];
  const runner* leader;
} race;

/* Only pointers, and the way to what they point at, need a line. */
SWG_STRUCT(runner);
SWG_STRUCT(race, SWG_FIELDS(SWG_ARRAY_FIELD(race, runners, runner), SWG_POINTER_FIELD(race, leader, runner)));

static void init(race* game) {
  for (int index = 0; index < RUNNER_COUNT; ++index) game->runners[index].speed = 5.0F + (3.0F * (float)index);
  game->leader = game->runners;
}

static void frame(race* game, const swg_services* services, const swg_frame* time) {
  const screen* out = swg_find_table(services, SCREEN_ID, sizeof(screen));
  for (runner* each = game->runners; each < game->runners + RUNNER_COUNT; ++each) {
    each->distance += each->speed * (float)time->seconds;
    if (each->distance > game->leader->distance) game->leader = each;
    out->put((int)each->distance % SCREEN_WIDTH, each == game->leader ? '@' : 'o');
  }
}

SWG_MODULE(race, SDK_ID, sizeof(screen), .init = init, .frame = frame);
