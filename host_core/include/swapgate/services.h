/* What a module may ask of its host. Every service may be called from any thread.
 *
 * An instance is *staging* during create, restore and validate, *active* from the commit, and *retiring* during
 * destroy. A rehearsal and a recovery are staging too. A call that is denied during staging refuses the candidate,
 * even if the module ignores the status. After destroy every call is denied and reported. */
#ifndef SWAPGATE_SERVICES_H
#define SWAPGATE_SERVICES_H

#include <stddef.h>
#include <stdint.h>

#include "swapgate/status.h"

/* Good only for the instance that got it, and never an alias of a later one. Never goes into a checkpoint. */
typedef struct swg_handle {
  uint32_t play;
  uint32_t instance;
  uint64_t serial;
} swg_handle;

typedef void (*swg_task)(void* user);

/* Why an instance is being made or destroyed. */
typedef uint32_t swg_occasion;
enum {
  SWG_FIRST_START = 1, /* It is made with fresh state. */
  SWG_RELOAD,          /* It takes over from another generation, or hands over to one. */
  SWG_RECOVERY,        /* It is made from a checkpoint, in a new host. */
  SWG_REHEARSAL,       /* It is made or destroyed in a trial, and never plays. */
  SWG_REFUSAL,         /* It is destroyed without having played. */
  SWG_STOP             /* It is destroyed because its host ends. */
};

typedef struct swg_services {
  uint32_t size;
  void* host; /* The first argument of every service, and of every function in an extension table. */

  /* The text is copied. While the supervisor is not reading, lines are dropped and counted.
   * Staging: shown, and marked as staged. */
  void (*log)(void* host, const char* text);

  /* Zeroed, aligned to 16 bytes; null when out of memory. Retirement: what is left is reported and taken back. */
  void* (*allocate)(void* host, size_t size);
  void (*release)(void* host, void* block);

  /* A resource is a buffer with a stable id that lives while any instance holds it, and so outlives a swap uncopied.
   * It starts as `recipe` followed by zeros, and a rehearsal or a recovery makes it again from that.
   * Staging: a write is denied if another instance holds the resource. Retirement: only read and release work. */
  swg_status (*resource_create)(void* host, uint64_t id, size_t size, const void* recipe, size_t recipe_size,
                                swg_handle* resource);
  swg_status (*resource_acquire)(void* host, uint64_t id, swg_handle* resource);
  swg_status (*resource_read)(void* host, swg_handle resource, size_t offset, void* bytes, size_t size);
  swg_status (*resource_write)(void* host, swg_handle resource, size_t offset, const void* bytes, size_t size);
  swg_status (*resource_release)(void* host, swg_handle resource);

  /* Runs on the frame thread after each frame whose number is a multiple of `period_frames`.
   * Staging: held until the commit. Retirement: never called again; one left registered is reported. */
  swg_status (*callback_register)(void* host, swg_task callback, void* user, uint32_t period_frames,
                                  swg_handle* registration);
  swg_status (*callback_unregister)(void* host, swg_handle registration);

  /* Runs on a worker thread, and ends before any checkpoint. With a null `job` nobody can wait for it; otherwise
   * job_wait releases the handle. Staging: held until the commit, and waiting is denied. Retirement: denied. */
  swg_status (*job_start)(void* host, swg_task work, void* user, swg_handle* job);
  swg_status (*job_wait)(void* host, swg_handle job);

  /* An engine's own table of at least `size` bytes. Staging: denied unless the engine gave it a staging rule. */
  swg_status (*extension)(void* host, const char* id, uint32_t size, const void** table);

  /* The rest belongs to minor version 2. */

  swg_occasion (*occasion)(void* host);
  /* Cuts the long chains of owners in the module's value, so that destroying it needs little stack. Denied while the
   * instance is active. */
  swg_status (*dismantle)(void* host, void* value);
} swg_services;

#endif
