/* An engine that is a DLL, where the reloader cannot work. */
#include "swapgate/reloader.h"

__declspec(dllexport) bool try_to_open(swg_reason* reason) {
  const swg_reloader_options options = {.library = "game.dll", .sdk_id = "tests"};
  return swg_reloader_open(&options, reason) != NULL;
}
