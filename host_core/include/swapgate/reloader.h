/* Hot reload for an engine that keeps its own process and its own loop:
 *
 *   swg_reloader_options options = {.library = "game.so", .sdk_id = "my-engine"};
 *   swg_reloader* game = swg_reloader_open(&options, NULL);
 *   while (is_playing) swg_reloader_frame(game);
 *   swg_reloader_close(game);
 *
 * A crash in a live frame ends the process. All calls on one reloader are for the thread that opened it, and none may
 * come from inside a frame. Link swapgate::reloader; swapgate::shipped has the same functions for a module that is
 * linked in. docs/one-process.md is the guide. */
#ifndef SWAPGATE_RELOADER_H
#define SWAPGATE_RELOADER_H

#include <stdbool.h>
#include <stdint.h>

#include "swapgate/status.h"

#ifdef __cplusplus
#include <memory>

extern "C" {
#endif

/* A table of the engine's own functions, which a module finds by its id. */
typedef struct swg_table {
  const char* id;
  const void* functions; /* The engine owns them. They must outlive the reloader. */
  uint32_t size;
  /* True promises that the functions have no effect unless swg_is_live, and work in a copy of the process as it was at
   * the open. On Windows that copy is one in which none of the engine's code has run, and no table has a context.
   * Otherwise a module may look the table up only in its frames. */
  bool has_staging_rule;
  void* context; /* For swg_context_of. */
} swg_table;

/* Only the first two are required; 0 gives the default. Paths start at the current folder. Texts are copied. */
typedef struct swg_reloader_options {
  const char* library;
  const char* sdk_id; /* This and the next must equal those in the module's SWG_MODULE. */
  uint32_t sdk_layout;

  const char* const* build; /* The words of the command that makes the library, and then null. */
  const char* const* watch; /* The folders and files whose saving starts a build, and then null. */
  const swg_table* tables;
  uint32_t table_count;
  double frame_seconds;    /* What the module is told. Default: 1/60. */
  const char* work_folder; /* For the copies of the library. Default: .swapgate */

  bool is_quiet;        /* Otherwise events are also printed on stderr. */
  bool only_on_request; /* Otherwise it starts the game, and reloads when the library or a watched file changes. */
  bool resumes;         /* After an end without a close, the next open goes on from the last checkpoint. */

  uint32_t checkpoint_interval_frames; /* Default: 600. */
  uint32_t hang_ms;                    /* How long a rehearsal may make no progress. Default: 10 seconds. */
  uint32_t build_ms;                   /* How long a build may take. Default: 10 minutes. */
  uint32_t resident_image_cap;         /* How many libraries may stay loaded because they cannot go. Default: 256. */
} swg_reloader_options;

typedef uint32_t swg_event_kind;
enum {
  SWG_EVENT_BUILDING = 1,
  SWG_EVENT_STARTED, /* This and the next three end a request. */
  SWG_EVENT_SWAPPED,
  SWG_EVENT_STOPPED,
  SWG_EVENT_FAILED, /* The game is as it was. */
  SWG_EVENT_HALTED, /* A frame has failed. The next reload goes on from the last checkpoint. */
  SWG_EVENT_NOTICE  /* Such as a line of the module's log, or a field that was dropped. */
};

/* Its texts are never null, and last until the next swg_reloader_next_event or the close. */
typedef struct swg_event {
  swg_event_kind kind;
  uint64_t request;   /* What the request returned; 0 if the engine did not ask. */
  const char* name;   /* A failure's verdict, such as "restart-required", or a notice's topic. */
  const char* detail; /* A failure's step, such as "build", or a notice's reason. */
  const char* text;   /* For people. */
} swg_event;

typedef struct swg_reloader swg_reloader;

/* Starts the helper that watches, builds and rehearses. On Linux that is a fork, so call it early: before a window, and
 * before other threads if you can. It loads nothing yet. After a failure it returns null, and says why in `reason`, or
 * on stderr if that is null. */
swg_reloader* swg_reloader_open(const swg_reloader_options* options, swg_reason* reason);
/* Destroys the instance, and ends the helper and any build. Null does nothing. */
void swg_reloader_close(swg_reloader* reloader);

/* Swaps if new code is ready, and runs one frame. It never waits for a build or a load, and with nothing to swap it
 * makes no system call. It returns SWG_NOT_FOUND while no game runs, and SWG_FAILED if the frame has failed. */
swg_status swg_reloader_frame(swg_reloader* reloader);
/* The same with no frame, for a game that is paused. */
void swg_reloader_poll(swg_reloader* reloader);

/* Each of these three returns at once, with the number that its last event will have. That needs frames or polls. */

/* Swaps in that library, or starts the game with it. With null it builds, and takes the library of the options. */
uint64_t swg_reloader_reload(swg_reloader* reloader, const char* library);
/* Starts again with fresh state. With null it takes the running code, or a new build if a reload asked for that. */
uint64_t swg_reloader_restart(swg_reloader* reloader, const char* library);
/* Destroys the instance, and cancels whatever is under way. A reload starts the game again. */
uint64_t swg_reloader_stop(swg_reloader* reloader);
/* The request that started the build fails as "cancelled". */
void swg_reloader_cancel_build(swg_reloader* reloader);

/* Takes the oldest event, if there is one. Of those that nobody takes, the newest 4,096 are kept. */
bool swg_reloader_next_event(swg_reloader* reloader, swg_event* event);

/* These two are for a table's functions, on any thread. `host` is the one in the calling module's swg_services. */

/* False for an instance that is on trial, or on its way out. */
bool swg_is_live(void* host);
/* That table's context. Null once the calling instance has ended, and in a rehearsal on Windows. */
void* swg_context_of(void* host, const char* id);

#ifdef __cplusplus
}

namespace swapgate {

// Owns a swg_reloader. The C functions say what each call does.
class ReloadedGame {
 public:
  explicit ReloadedGame(const swg_reloader_options& options, swg_reason* reason = nullptr)
      : reloader_(swg_reloader_open(&options, reason), swg_reloader_close) {}

  // If it is false, the open has failed, and no other call may be made.
  explicit operator bool() const { return reloader_ != nullptr; }

  swg_status frame() { return swg_reloader_frame(reloader_.get()); }
  void poll() { swg_reloader_poll(reloader_.get()); }
  uint64_t reload(const char* library = nullptr) { return swg_reloader_reload(reloader_.get(), library); }
  uint64_t restart(const char* library = nullptr) { return swg_reloader_restart(reloader_.get(), library); }
  uint64_t stop() { return swg_reloader_stop(reloader_.get()); }
  void cancel_build() { swg_reloader_cancel_build(reloader_.get()); }
  bool next_event(swg_event& event) { return swg_reloader_next_event(reloader_.get(), &event); }

 private:
  std::unique_ptr<swg_reloader, void (*)(swg_reloader*)> reloader_;
};

}  // namespace swapgate
#endif
#endif
