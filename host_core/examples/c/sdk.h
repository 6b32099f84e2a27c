/* All that the engine and the game share. */
#ifndef SDK_H
#define SDK_H

#define SDK_ID "lane"
#define SCREEN_ID "lane.screen"

enum { SCREEN_WIDTH = 60 };

typedef struct screen {
  void (*put)(int column, char letter);
} screen;

#endif
