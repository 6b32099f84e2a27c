/* The contract between this reloader and its game. */
#ifndef GAME_API_H
#define GAME_API_H

struct game_state;

/* What the game may ask of the program that loads it. */
struct platform {
  void (*draw_text)(const char* text);
};

/* Each int is 0 on success. */
struct game_api {
  struct game_state* (*init)(void);
  void (*finalize)(struct game_state* state);
  int (*reload)(struct game_state* state);  /* After each dlopen. */
  void (*unload)(struct game_state* state); /* Before each dlclose. */
  int (*step)(struct game_state* state, const struct platform* platform);
};

#endif
