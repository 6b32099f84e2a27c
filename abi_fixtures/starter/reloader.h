/* A careful reloader for one process. It stands for yours, and is yours to copy. */
#ifndef RELOADER_H
#define RELOADER_H

/* Its texts last until the next call. */
struct reload {
  const char* failure;  /* Null on success. Otherwise the game is as it was. */
  int needs_restart;    /* The state cannot cross to this module. */
  const char* resident; /* The path of a module that could not be unloaded, or null. */
};

/* Starts the game with this module, or swaps it in. */
struct reload reloader_load(const char* path);
/* Runs one frame. 0 on success. */
int reloader_update(void);
void reloader_stop(void);

#endif
