/* Stands for your engine's module ABI. Here the host owns the state's memory. */
#ifndef GAME_H
#define GAME_H

enum { GAME_STATE_BYTES = 4096 };

/* Each int is 0 on success. */
struct game {
  int (*accepts)(void);
  void (*enter)(void* state, int is_fresh);
  void (*leave)(void* state);
  int (*update)(void* state);
};

#endif
