/* An engine with one line of a terminal for its screen. Run `make && ./engine`, and edit game.c. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <threads.h>

#include "sdk.h"
#include "swapgate/reloader.h"

static char line[SCREEN_WIDTH];
static volatile sig_atomic_t is_playing = 1;

static void put(int column, char letter) {
  if (column >= 0 && column < SCREEN_WIDTH) line[column] = letter;
}

static void quit(int number) {
  (void)number;
  is_playing = 0;
}

int main(void) {
  static const screen functions = {put};
  const swg_table table = {.id = SCREEN_ID, .functions = &functions, .size = sizeof functions};
  const swg_reloader_options options = {.library = "game.so",
                                        .sdk_id = SDK_ID,
                                        .sdk_layout = sizeof(screen),
                                        .build = (const char*[]){"make", "-s", "game.so", NULL},
                                        .watch = (const char*[]){".", NULL},
                                        .tables = &table,
                                        .table_count = 1};
  swg_reloader* game = swg_reloader_open(&options, NULL);
  if (game == NULL) return 1;
  signal(SIGINT, quit);
  signal(SIGTERM, quit);
  while (is_playing) {
    memset(line, '.', sizeof line);
    if (swg_reloader_frame(game) == SWG_OK) printf("%.*s\r", SCREEN_WIDTH, line);
    fflush(stdout);
    thrd_sleep(&(struct timespec){.tv_nsec = 16000000}, NULL);
  }
  swg_reloader_close(game);
  return 0;
}
