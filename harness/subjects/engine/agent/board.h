/* The memory that the agents in an engine's processes share with the harness. No agent ever waits for the harness. */
#ifndef SWAPGATE_ENGINE_BOARD_H
#define SWAPGATE_ENGINE_BOARD_H

#include <stdint.h>

#define BOARD_VARIABLE "SWAPGATE_ENGINE_BOARD"
#define AGENT_LIBRARY "libswapgate-engine.so"

/* A generation's stamp takes the place of its ELF header's entry point, which the loader does not use in a library.
 * These top bits are no address. */
#define STAMP_SIGN UINT64_C(0xd3b95e)
enum { STAMP_SIGN_SHIFT = 40 };

enum { BOARD_SLOTS = 4096, BOARD_TEXT_BYTES = 456, BOARD_PAGE_SHIFT = 12 };

enum board_kind {
  BOARD_JOINED,    /* A program has loaded its first generation. What an earlier one had under its id is gone. */
  BOARD_OPENING,   /* The text is what dlopen is given. */
  BOARD_LOADED,    /* The text is the file. None of its code has run. */
  BOARD_LOOKED_UP, /* dlsym has found one of its symbols for the first time. */
  BOARD_EXECUTED,  /* At the offset, for the first time since it was armed. */
  BOARD_RETURNED,  /* The same, where a function outside the image has returned to it. */
  BOARD_UNLOADED,
  BOARD_CRASHED, /* The page and the offset are the address that could not be reached. */
};

/* Addresses are kept as pages and offsets, so that `trace` finds no pointer to an image here. */
struct board_post {
  uint64_t number; /* From 1. It is written last. */
  uint32_t kind;
  int32_t process;
  int64_t thread;
  int64_t time_ns;
  uint64_t stamp;
  uint64_t page;
  uint64_t offset;
  char text[BOARD_TEXT_BYTES];
};

struct board {
  uint32_t round; /* A futex. When it changes, each agent arms its images. */
  uint64_t posts;
  struct board_post slots[BOARD_SLOTS];
};

#endif
