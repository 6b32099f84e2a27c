/* The contract between this reloader and its plugin. */
#ifndef PLUGIN_H
#define PLUGIN_H

#include <stddef.h>

enum plugin_operation { PLUGIN_LOAD, PLUGIN_STEP, PLUGIN_UNLOAD };

struct plugin {
  int (*operate)(enum plugin_operation operation); /* 0 on success. */
  void* statics;                                   /* Copied from each version to the next. */
  size_t statics_size;
};

#endif
