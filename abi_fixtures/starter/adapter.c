/* Puts a reloader behind Swapgate's protocol. Replace the calls with those of your engine. */
#include "reloader.h"
#include "swapgate_subject.h"

static const char* load(const char* path) {
  const struct reload outcome = reloader_load(path);
  if (outcome.needs_restart) swg_refusal = "restart-required state";
  if (outcome.resident != NULL) swg_notice("resident", outcome.resident);
  return outcome.failure;
}

static const char* step(void) { return reloader_update() == 0 ? NULL : "no frame could run"; }

int main(void) { return swg_serve(&(swg_subject){.load = load, .reload = load, .step = step, .stop = reloader_stop}); }
