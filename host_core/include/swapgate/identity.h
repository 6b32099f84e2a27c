/* What a file says about itself, in notes of ELF's form, so that a host can refuse it without running any of its
 * code. */
#ifndef SWAPGATE_IDENTITY_H
#define SWAPGATE_IDENTITY_H

#include <stdint.h>

#include "swapgate/detail/compiler.h"

#define SWG_ABI_MAJOR 1 /* Must equal the host's. */
#define SWG_ABI_MINOR 2 /* May differ; then the table sizes decide. */

typedef struct swg_identity {
  uint32_t abi_major;
  uint32_t abi_minor;
  uint32_t module_size;
  uint32_t services_size;
  uint32_t frame_size;
  uint32_t sdk_layout;
  char sdk_id[64];
} swg_identity;

#define SWG_NOTE_OWNER "swg"
enum { SWG_NOTE_IDENTITY = 1, SWG_NOTE_ENGINE_STATE = 2 };

#define SWG_NOTE(variable, type, payload_type, ...) \
  SWG_IN_NOTE_SECTION static const struct {         \
    uint32_t owner_size, payload_size, note_type;   \
    char owner[4];                                  \
    payload_type payload;                           \
  } variable = {4, sizeof(payload_type), type, SWG_NOTE_OWNER, {__VA_ARGS__}}

/* The fields of swg_identity, in order. SWG_IDENTITY in module.h fills them in. */
#define SWG_IDENTITY_OF(...) SWG_NOTE(swg_identity_note, SWG_NOTE_IDENTITY, swg_identity, __VA_ARGS__)

typedef struct swg_engine_state {
  char name[64];
} swg_engine_state;

/* Put this beside an engine's global state. A module that links that file would get a private second copy of the
 * state, so the host refuses it. */
#define SWG_ENGINE_STATE(name) SWG_NOTE(swg_engine_state_note, SWG_NOTE_ENGINE_STATE, swg_engine_state, name)

#endif
