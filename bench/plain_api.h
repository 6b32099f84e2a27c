/* What the stop-the-world baseline calls. The host owns the state's block and the buffer, both already touched. */
#ifndef PLAIN_API_H
#define PLAIN_API_H

#include <stddef.h>
#include <stdint.h>

typedef struct plain_api {
  void (*save)(void* buffer, const void* state, size_t size);
  void (*restore)(void* state, const void* buffer, size_t size);
  void (*frame)(uint64_t* state);
} plain_api;

#endif
