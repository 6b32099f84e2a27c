/* How calls across the module boundary report failure. */
#ifndef SWAPGATE_STATUS_H
#define SWAPGATE_STATUS_H

#include <stddef.h>
#include <stdint.h>

typedef int32_t swg_status;
enum {
  SWG_OK = 0,
  SWG_FAILED = 1,
  SWG_INVALID = 2,      /* An argument breaks the call's contract. */
  SWG_STALE_HANDLE = 3, /* The handle was released, or belongs to another instance or play. */
  SWG_DENIED = 4,       /* Not allowed in the instance's present phase. */
  SWG_NO_MEMORY = 5,
  SWG_NOT_FOUND = 6
};

/* Owned by the caller, so that no text outlives the image that holds it. */
typedef struct swg_reason {
  char text[256];
} swg_reason;

static inline swg_status swg_fail(swg_reason* reason, const char* text) {
  size_t length = 0;
  for (; length + 1 < sizeof reason->text && text[length] != '\0'; ++length) reason->text[length] = text[length];
  reason->text[length] = '\0';
  return SWG_FAILED;
}

#endif
