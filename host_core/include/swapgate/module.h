/* The boundary between a host and a gameplay module. A module needs this header and nothing else.
 *
 * Calls into a module run on the frame thread, jobs aside. Its static constructors and destructors run on the loader's
 * thread and must have no side effects. No exception, C++ object or memory ownership crosses this boundary. */
#ifndef SWAPGATE_MODULE_H
#define SWAPGATE_MODULE_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "swapgate/identity.h"
#include "swapgate/schema.h"
#include "swapgate/services.h"
#include "swapgate/status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct swg_frame {
  uint64_t number; /* Counts from 1 in each play, and goes on across swaps. */
  double seconds;  /* The fixed time step. */
} swg_frame;

/* What a module offers. Each call that fails says why in `reason`. */
typedef struct swg_module {
  uint32_t size;            /* On entry, the bytes that the host has room for. On return, the bytes filled. */
  const swg_schema* schema; /* Valid while the module is loaded. */

  /* Make an instance, fresh or from a checkpoint, under staging rules. `services` stays valid until the module is
   * unloaded. After a failure the host takes back all that the services gave, and does not call destroy. */
  swg_status (*create)(const swg_services* services, void** instance, swg_reason* reason);
  swg_status (*restore)(const swg_services* services, const swg_reader* reader, void** instance, swg_reason* reason);
  /* A failure may have left the state half changed, so the host ends and is recovered. */
  swg_status (*frame)(void* instance, const swg_frame* frame, swg_reason* reason);
  /* Writes every object and changes nothing. No job is running. */
  swg_status (*save)(void* instance, const swg_writer* writer, swg_reason* reason);
  /* Called once. After a failure the module stays loaded, and further swaps need a restart. */
  swg_status (*destroy)(void* instance, swg_reason* reason);

  /* These belong to minor version 1. Each may be null or cut off. */

  /* The last chance to refuse a staged instance. */
  swg_status (*validate)(void* instance, swg_reason* reason);
  /* Tells long jobs to finish, before a checkpoint. Success is followed by resume or by destroy. */
  swg_status (*quiesce)(void* instance, swg_reason* reason);
  void (*resume)(void* instance);

  /* From minor version 2: the type of the value that save writes, or null. Valid while the module is loaded. */
  const swg_shape* shape;
} swg_module;

#define SWG_MODULE_REQUIRED_SIZE offsetof(swg_module, validate)
#define SWG_ENTRY_NAME "swg_module_entry"

/* The one exported function. Runs on the loader's thread, fills `table` and does nothing else. */
SWG_EXPORT swg_status swg_module_entry(swg_module* table, swg_reason* reason);

/* Copies as much of `own` as the host has room for. */
static inline swg_status swg_fill(swg_module* table, const swg_module* own) {
  const uint32_t size = own->size < table->size ? own->size : table->size;
  memcpy(table, own, size);
  table->size = size;
  return SWG_OK;
}

/* Once at file scope, in every module and every host. `sdk_id` names the engine's API. `sdk_layout` is any number
 * that changes with the structs which the engine shares, such as the sum of their sizes. Both must match. */
#define SWG_IDENTITY(sdk_id, sdk_layout)                                                                     \
  SWG_IDENTITY_OF(SWG_ABI_MAJOR, SWG_ABI_MINOR, sizeof(swg_module), sizeof(swg_services), sizeof(swg_frame), \
                  sdk_layout, sdk_id)

#ifdef __cplusplus
}
#else
#include "swapgate/detail/c_module.h"
#endif
#endif
