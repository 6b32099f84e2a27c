/* The example's game, linked in. It succeeds if ten frames draw all three runners. */
#include <stddef.h>

#include "../../examples/c/sdk.h"
#include "swapgate/reloader.h"

static int letters;

static void put(int column, char letter) { letters += column >= 0 && letter != '\0'; }

int main(void) {
  static const screen functions = {put};
  const swg_table table = {.id = SCREEN_ID, .functions = &functions, .size = sizeof functions};
  const swg_reloader_options options = {
      .library = "game.dll", .sdk_id = SDK_ID, .sdk_layout = sizeof(screen), .tables = &table, .table_count = 1};
  swg_reloader* game = swg_reloader_open(&options, NULL);
  if (game == NULL) return 2;
  for (int frame = 0; frame < 10; ++frame) swg_reloader_frame(game);
  swg_reloader_close(game);
  return letters == 30 ? 0 : 1;
}
