/* The specimen as a plugin whose state is in statics that the host copies. */
#include "plugin.h"
#include "specimen.h"

static struct {
  int initialized;
  specimen_world world;
} statics;

static int operate(enum plugin_operation operation) {
  if (operation == PLUGIN_LOAD) {
    if (!statics.initialized) specimen_reset(&statics.world);
    statics.initialized = 1;
    if (specimen_reach("restore") != NULL) return -1;
    specimen_attach(&statics.world);
  } else if (operation == PLUGIN_STEP) {
    if (specimen_begin_frame(&statics.world) != NULL) return -1;
    specimen_run_frame(&statics.world, "");
  } else {
    specimen_detach(&statics.world);
    specimen_reach("destroy");
  }
  return 0;
}

const struct plugin PLUGIN = {operate, &statics, sizeof statics};
