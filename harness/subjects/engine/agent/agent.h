/* What the files of the engine's agent share. */
#ifndef SWAPGATE_ENGINE_AGENT_H
#define SWAPGATE_ENGINE_AGENT_H

#include "bare_calls.h"
#include "board.h"

#pragma GCC visibility push(hidden)

/* What the auditor tells the preloaded library: BOARD_LOADED, BOARD_LOOKED_UP or BOARD_UNLOADED. */
struct loader_news {
  enum board_kind kind;
  uint64_t base;
  const char* file;
  const char* board_file;
};

/* The preloaded library's entry point, since an auditor cannot link to it. */
void take_loader_news(const struct loader_news* news);

/* Null until a board has been joined. */
extern struct board* joined_board;
void join_board(const char* file);
/* A relative path is posted with the current folder before it. */
void post(enum board_kind kind, uint64_t stamp, uint64_t page, uint64_t offset, const char* path);

#pragma GCC visibility pop

#endif
