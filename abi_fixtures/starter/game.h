/* Stands for your engine's module ABI. Here the host owns the state's memory. */
#ifndef GAME_H
#define GAME_H

#include <stddef.h>

/* A module exports one of these, as GAME. Each int is 0 on success. */
struct game {
  const char* layout; /* Differs whenever the state's bytes would mean something else. */
  size_t state_bytes;
  int (*accepts)(const void* state); /* Changes nothing. */
  void (*enter)(void* state, int is_fresh);
  void (*leave)(void* state);
  int (*update)(void* state);
};

#endif
