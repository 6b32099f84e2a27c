/* All that the game knows of its engine: one table for drawing and input. */
#ifndef POND_SDK_H
#define POND_SDK_H

#include "swapgate/live.h"

#define POND_SDK "pond"
#define POND_CANVAS_ID "pond.canvas"
enum { POND_WIDTH = 640, POND_HEIGHT = 400 };

typedef struct pond_input {
  float x, y;  /* Of the pointer. */
  int is_down; /* Any of its buttons. */
} pond_input;

/* For the frame thread. Colours are 0xAARRGGBB. Only an active instance draws; another's calls do nothing. */
typedef struct pond_canvas {
  void (*fill)(void* host, uint32_t top, uint32_t bottom);
  void (*disc)(void* host, float x, float y, float radius, uint32_t colour);
  void (*text)(void* host, int x, int y, const char* text, uint32_t colour);
  void (*image)(void* host, int x, int y, const swg_image* image);
  pond_input (*input)(void* host);
} pond_canvas;

#define POND_LAYOUT (sizeof(pond_input) + sizeof(pond_canvas))

#endif
